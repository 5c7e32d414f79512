#include "pipeline/yaml_writer.hpp"

#include <yaml-cpp/emitter.h>

#include <algorithm>

namespace sightline::yaml {
namespace {

using Kind = TreeNode::Kind;

// The emitter replaces bytes that are not UTF-8, which the parser keeps. So each byte above 127
// goes through it as the letter U+0100 + byte.
std::string as_letters(std::string_view bytes) {
  std::string letters;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) letters += static_cast<char>(0xC4U | byte >> 6U);
    letters += static_cast<char>(byte >= 0x80 ? byte & 0xBFU : byte);
  }
  return letters;
}

std::string as_bytes(std::string_view letters) {
  std::string bytes;
  for (std::size_t at = 0; at < letters.size(); ++at) {
    const auto first = static_cast<unsigned char>(letters[at]);
    bytes += static_cast<char>(first < 0x80 ? first : (first & 1U) << 6U | letters[++at]);
  }
  return bytes;
}

void emit(const TreeNode& node, YAML::Emitter& out) {
  if (node.kind == Kind::kScalar) {
    out << as_letters(node.text);
  } else if (node.kind == Kind::kList) {
    const bool flat = std::all_of(node.children.begin(), node.children.end(),
                                  [](const TreeNode& item) { return item.children.empty(); });
    if (flat) out << YAML::Flow;
    out << YAML::BeginSeq;
    for (const TreeNode& item : node.children) emit(item, out);
    out << YAML::EndSeq;
  } else if (node.kind == Kind::kMap) {
    out << YAML::BeginMap;
    for (const TreeNode& entry : node.children) emit(entry, out << as_letters(entry.key));
    out << YAML::EndMap;
  } else {
    out << YAML::Null;
  }
}

}  // namespace

std::string format_tree(const TreeNode& root) {
  YAML::Emitter out;
  emit(root, out);
  return as_bytes({out.c_str(), out.size()}) + '\n';
}

}  // namespace sightline::yaml
