// A config from YAML, and back to it.
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <system_error>
#include <utility>

#include "config/keys.hpp"
#include "core/errors.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "sightline/config.hpp"
#include "sightline/resolved_config.hpp"
#include "yaml/writer.hpp"

namespace sightline {
namespace {

using Overrides = std::vector<std::string>;

/// Stops one byte past the limit, so that an endless file is refused too.
Result<std::string> read_text(const std::filesystem::path& path) {
  std::string text(kMaxConfigBytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    if (errno == ENOMEM) throw std::bad_alloc();
    const std::string cause = std::generic_category().message(errno);
    return failure(StatusCode::kIoFailure, "{}: cannot read the config: {}", path.string(), cause);
  }
  text.resize(file.gcount());
  return text;
}

/// A checked config, and the YAML that it came from with the overrides applied.
struct Document {
  yaml::TreeNode root;
  PipelineConfig config;
};

Status fill_document(std::string_view text, const Overrides& overrides,
                     std::string_view source_name, Document& document) {
  Result<yaml::TreeNode> root = yaml::parse_tree(text, source_name);
  SIGHTLINE_TRY(root.status());
  document.root = *std::move(root);
  yaml::Reader reader(document.root, source_name);
  if (document.root.kind != yaml::TreeNode::Kind::kMap) {
    reader.root().refuse("YAML that starts with 'version: 1'");
    return reader.status();
  }
  for (const std::string& entry : overrides) {
    SIGHTLINE_TRY(yaml::apply_override(entry, document.root));
  }
  reader.root().read(document.config, read_config);
  SIGHTLINE_TRY(reader.status());
  return reader.locate(validate(document.config));
}

Result<Document> read_document(std::string_view text, const Overrides& overrides,
                               std::string_view source_name) {
  Document document;
  const Status status = fill_document(text, overrides, source_name, document);
  if (status.ok()) return document;
  // The parser and the rules repeat names from the text, which may hold anything.
  constexpr std::size_t kLongestCause = 4000;
  return Status(status.code(), shortened(status.message(), source_name.size() + kLongestCause),
                status.parts());
}

Status check_is_live(std::string_view assignment) {
  constexpr std::string_view kLive[] = {"head", "nms", "fusion", "relabel", "tracker", "output"};
  const std::string_view section = assignment.substr(0, assignment.find_first_of(".="));
  if (std::count(std::begin(kLive), std::end(kLive), section) != 0) return {};
  return prefixed(
      "override " + yaml::quote(assignment),
      bad_setting(section, "changed", "that only in a new Pipeline; a running one takes {}",
                  join(kLive, ", ")));
}

std::string one_spelling(const std::string& text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const char* const start = text.data() + (text.rfind('+', 0) == 0 ? 1 : 0);
  const auto [stop, error] = std::from_chars(start, end, number);
  return error == std::errc() && stop == end ? fmt::format("{}", number) : text;
}

void add_values(const yaml::TreeNode& node, const std::string& path,
                std::map<std::string, std::string>& values) {
  if (node.kind == yaml::TreeNode::Kind::kScalar) values[path] = one_spelling(node.text);
  if (node.kind == yaml::TreeNode::Kind::kList && node.children.empty()) values[path] = "[]";
  for (const yaml::TreeNode& child : node.children) {
    add_values(child, path.empty() ? child.key : path + '.' + child.key, values);
  }
}

}  // namespace

Result<PipelineConfig> parse_config(std::string_view text, const Overrides& overrides,
                                    std::string_view source_name) {
  return catch_out_of_memory([&]() -> Result<PipelineConfig> {
    Result<Document> document = read_document(text, overrides, source_name);
    SIGHTLINE_TRY(document.status());
    return std::move(document->config);
  });
}

Result<PipelineConfig> load_config(const std::filesystem::path& path, const Overrides& overrides) {
  return catch_out_of_memory([&]() -> Result<PipelineConfig> {
    const Result<std::string> text = read_text(path);
    SIGHTLINE_TRY(text.status());
    Result<PipelineConfig> config = parse_config(*text, overrides, path.string());
    if (config.ok() && config->network) config->network->model_dir = path.parent_path();
    return config;
  });
}

Result<std::string> resolve_config_text(std::string_view text, const Overrides& overrides,
                                        std::string_view source_name) {
  return catch_out_of_memory([&]() -> Result<std::string> {
    const Result<Document> document = read_document(text, overrides, source_name);
    SIGHTLINE_TRY(document.status());
    return yaml::format_tree(document->root);
  });
}

Result<std::string> resolve_config(const std::filesystem::path& path, const Overrides& overrides) {
  return catch_out_of_memory([&]() -> Result<std::string> {
    const Result<std::string> text = read_text(path);
    SIGHTLINE_TRY(text.status());
    return resolve_config_text(*text, overrides, path.string());
  });
}

Result<ChangedConfig> change_config(std::string_view text, const Overrides& overrides) {
  return catch_out_of_memory([&]() -> Result<ChangedConfig> {
    Result<Document> document = read_document(text, overrides, "config");
    SIGHTLINE_TRY(document.status());
    for (const std::string& entry : overrides) SIGHTLINE_TRY(check_is_live(entry));
    LiveSettings& settings = document->config;
    return ChangedConfig{yaml::format_tree(document->root), std::move(settings)};
  });
}

Result<std::map<std::string, std::string>> config_values(std::string_view text) {
  return catch_out_of_memory([&]() -> Result<std::map<std::string, std::string>> {
    const Result<yaml::TreeNode> root = yaml::parse_tree(text, "config");
    SIGHTLINE_TRY(root.status());
    std::map<std::string, std::string> values;
    add_values(*root, "", values);
    return values;
  });
}

}  // namespace sightline
