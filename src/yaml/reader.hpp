// Reads sections of a YAML config into structs, a line for each key:
//
//     void read_grid(yaml::Section& section, Grid& grid) {
//       section.required("range", grid.range);
//       section.optional("cell_size", grid.cell_size);
//       section.optional("ground", grid.ground, read_ground);  // A nested section.
//     }
//
// The first fault is kept, with its file and line, and later reads do nothing. A key that no line
// asks for is a fault. Ranges are not checked here but by validate(): see Reader::locate.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/enum_names.hpp"
#include "sightline/status.hpp"
#include "yaml/tree.hpp"

namespace sightline::yaml {

class Reader;
class Section;

/// One value of the document, on its way into a variable.
class Value {
 public:
  Value(Reader& reader, TreeNode& node, std::string path)
      : reader_(reader), node_(node), path_(std::move(path)) {}

  void read(bool& target);
  void read(int& target);
  void read(std::int64_t& target);
  void read(float& target);
  void read(double& target);
  void read(std::string& target);

  /// A class name, as its index in `classes`.
  void read(std::int32_t& label, const std::vector<std::string>& classes);

  /// A name, through a function such as parse_metric whose failure has a Status::rule().
  template <class T>
  void read(T& target, Result<T> (*parse)(std::string_view));

  /// A section, through a function of (Section&, T&).
  template <class T, class ReadKeys,
            class = std::enable_if_t<std::is_invocable_v<ReadKeys, Section&, T&>>>
  void read(T& target, const ReadKeys& read_keys);

  /// A value that has several forms, through a function of (Value&, T&) that asks for its kind().
  template <class T>
  void read(T& target, void (*read_forms)(Value&, T&)) {
    read_forms(*this, target);
  }
  /// The same for a vector, which Clang would otherwise not tell from a list of elements.
  template <class T>
  void read(std::vector<T>& target, void (*read_forms)(Value&, std::vector<T>&)) {
    read_forms(*this, target);
  }
  TreeNode::Kind kind() const { return node_.kind; }

  /// `null` is no value. A stage's heading with nothing under it is more likely a mistake.
  template <class T, class... How>
  void read(std::optional<T>& target, const How&... how) {
    target.reset();
    if (sizeof...(How) != 0 && node_.is_blank) refuse("its settings, or null for none");
    if (node_.kind != TreeNode::Kind::kNull) read(target.emplace(), how...);
  }

  /// A list, each element of which is read in one of these ways. It replaces the default.
  template <class T, class... How>
  void read(std::vector<T>& target, const How&... how) {
    target.clear();
    for (Value& element : elements()) element.read(target.emplace_back(), how...);
  }

  /// A list of exactly N elements.
  template <class T, std::size_t N>
  void read(std::array<T, N>& target) {
    auto next = target.begin();
    for (Value& element : elements(N)) element.read(*next++);
  }

  /// A map from class names to values, by label.
  template <class T>
  void read(std::map<std::int32_t, T>& target, const std::vector<std::string>& classes) {
    target.clear();
    for (auto& [label, value] : class_entries(classes)) value.read(target[label]);
  }

  /// A map from any names to values.
  template <class T, class... How>
  void read(std::map<std::string, T>& target, const How&... how) {
    target.clear();
    if (node_.kind == TreeNode::Kind::kNull || !expect(TreeNode::Kind::kMap, "names with values"))
      return;
    for (TreeNode& entry : node_.children) child(entry).read(target[entry.key], how...);
  }

  /// The same in the document's order, as a list whose elements have a `name`.
  template <class T, class... How>
  void read_named(std::vector<T>& target, const How&... how) {
    target.clear();
    if (node_.kind == TreeNode::Kind::kNull || !expect(TreeNode::Kind::kMap, "names with values"))
      return;
    for (TreeNode& entry : node_.children) {
      target.emplace_back().name = entry.key;
      child(entry).read(target.back(), how...);
    }
  }

  /// Reports "path is value, expected `rule`".
  void refuse(std::string_view rule);
  /// Reports "path: message".
  void fail(const Status& status);

 private:
  friend class Section;
  std::vector<Value> elements(std::optional<std::size_t> count = {});
  std::vector<std::pair<int, Value>> class_entries(const std::vector<std::string>& classes);
  Value child(TreeNode& node) const;
  std::string path_to(std::string_view key) const;
  bool expect(TreeNode::Kind kind, std::string_view rule);
  template <class Number>
  void read_number(Number& target, std::string_view rule);
  void report(const Status& status);

  Reader& reader_;
  TreeNode& node_;
  std::string path_;
};

/// Keeps the first fault found in a document.
class Reader {
 public:
  Reader(TreeNode& root, std::string_view source_name) : root_(root), source_name_(source_name) {}

  Value root() { return {*this, root_, ""}; }
  const Status& status() const { return status_; }
  void fail(const TreeNode& node, const Status& status);
  void fail(const Status& status);

  /// Gives a failure of validate() its file and line. Its key is followed down the document as far
  /// as its parts are keys, list indices or labels. So a YAML key should have the name of its
  /// field.
  Status locate(const Status& status) const;

 private:
  TreeNode& root_;
  std::string_view source_name_;
  Status status_;
};

/// A map whose keys are known. The `target` and `how` arguments are those of Value::read.
class Section {
 public:
  explicit Section(Value value);

  /// Leaves `target` as it is if the key is absent.
  template <class T, class... How>
  void optional(std::string_view key, T& target, const How&... how) {
    if (std::optional<Value> value = take(key)) value->read(target, how...);
  }

  template <class T, class... How>
  void required(std::string_view key, T& target, const How&... how) {
    optional(key, target, how...);
    if (!missing_.empty() || value_.node_.find(key) != nullptr) return;
    // Reading a stand-in gives the message of what was expected. finish() reports it.
    missing_ = key;
    TreeNode absent = stand_in(key);
    Value(on_missing_, absent, value_.path_to(key)).read(target, how...);
  }

  bool has(std::string_view key) const { return value_.node_.find(key) != nullptr; }

  /// Makes it a fault if the key has a value: "path is set, expected `rule`".
  void forbid(std::string_view key, std::string_view rule);

  /// Reports unknown and missing keys. Value::read calls it.
  void finish();

 private:
  /// Declares a key, and gives its value if it is there and nothing has failed.
  std::optional<Value> take(std::string_view key);
  TreeNode stand_in(std::string_view key) const;

  Value value_;
  std::vector<std::string_view> known_;
  /// The first required key that is absent, and the fault that says so.
  std::string_view missing_;
  Reader on_missing_;
};

using Classes = std::vector<std::string>;

/// Parses an enum whose values count from 0 and have these names.
template <class Enum, const auto& Names>
Result<Enum> named(std::string_view name) {
  return parse_enum<Enum>("value", name, Names);
}

/// Turns a function of (section, classes, target) into one of (section, target).
template <class T>
auto with_classes(void (*read)(Section&, const Classes&, T&), const Classes& classes) {
  return [read, &classes](Section& section, T& target) { read(section, classes, target); };
}

template <class T>
void Value::read(T& target, Result<T> (*parse)(std::string_view)) {
  const Result<T> parsed = parse(node_.text);
  if (parsed.ok()) target = *parsed;
  report(parsed.status());
}

template <class T, class ReadKeys, class>
void Value::read(T& target, const ReadKeys& read_keys) {
  Section section(*this);
  read_keys(section, target);
  section.finish();
}

}  // namespace sightline::yaml
