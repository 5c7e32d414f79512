// YAML text as a tree of bounded size in which every value knows where it was written.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sightline/status.hpp"

namespace sightline::yaml {

struct Node {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  /// A scalar's text.
  std::string text;
  /// Its key, if the parent is a map.
  std::string key;
  std::vector<Node> children;
  /// The line of its key or else of its value, from 1; 0 if it comes from an override.
  int line = 0;
  /// Which override set it, from 0; -1 if none did.
  int override_index = -1;
  /// The number by which validate() knows this entry, if its key is a class name.
  int alias = -1;

  /// The child with this key, or in a list with this index; null if there is none.
  Node* find(std::string_view name);
};

class Document {
 public:
  /// Parses one YAML document, within the limits of config.hpp, and applies the overrides.
  static Result<Document> parse(std::string_view text, const std::vector<std::string>& overrides,
                                std::string_view source_name);

  Node& root() { return root_; }
  /// "file.yaml:12", or "override 'KEY=VALUE'".
  std::string place_of(const Node& node) const;

 private:
  Status apply_override(int index);

  Node root_;
  std::string source_name_;
  std::vector<std::string> overrides_;
};

}  // namespace sightline::yaml
