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

#include "pipeline/yaml_tree.hpp"
#include "sightline/status.hpp"

namespace sightline::yaml {

class Reader;
class Section;

/// One value of the document, on its way into a variable.
class Value {
 public:
  Value(Reader& reader, Node& node, std::string path)
      : reader_(reader), node_(node), path_(std::move(path)) {}

  void read(bool& target);
  void read(int& target);
  void read(std::int64_t& target);
  void read(float& target);
  void read(double& target);
  void read(std::string& target);

  /// A class name, as its index in `classes`.
  void read(std::int32_t& label, const std::vector<std::string>& classes);

  /// A name, through a function such as parse_metric.
  template <class T>
  void read(T& target, Result<T> (*parse)(std::string_view));

  /// A section, through a function of (Section&, T&).
  template <class T, class ReadKeys,
            class = std::enable_if_t<std::is_invocable_v<ReadKeys, Section&, T&>>>
  void read(T& target, const ReadKeys& read_keys);

  /// `null` is no value.
  template <class T, class... How>
  void read(std::optional<T>& target, const How&... how) {
    target.reset();
    if (node_.kind != Node::Kind::kNull) read(target.emplace(), how...);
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

  /// Reports "path is value, expected `rule`".
  void refuse(std::string_view rule);

 private:
  friend class Section;
  std::vector<Value> elements(std::optional<std::size_t> count = {});
  std::vector<std::pair<int, Value>> class_entries(const std::vector<std::string>& classes);
  Value child(Node& node, std::string_view name);
  template <class Number>
  void read_number(Number& target, std::string_view rule);
  void report(const Status& status);

  Reader& reader_;
  Node& node_;
  std::string path_;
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
    require(key);
    optional(key, target, how...);
  }

  /// Makes it a fault if the key is absent.
  void require(std::string_view key);
  /// Makes it a fault if the key is present: "path is set, expected `rule`".
  void forbid(std::string_view key, std::string_view rule);
  /// Declares a key, and gives its value if it is there and nothing has failed.
  std::optional<Value> take(std::string_view key);

  /// Reports unknown and missing keys. Value::read calls it.
  void finish();

 private:
  Value value_;
  std::vector<std::string_view> known_;
  std::string_view missing_;
};

/// Keeps the first fault found in a document.
class Reader {
 public:
  explicit Reader(Document& document) : document_(document) {}

  Value root() { return {*this, document_.root(), ""}; }
  const Status& status() const { return status_; }
  void fail(const Node& node, std::string_view message);

  /// Gives a failure of validate() its file and line. Such a message reads "nms.0: threshold is
  /// 1.4, expected ...", and the words before "is" are followed down the document as far as they
  /// are keys, list indices or labels. So a key should have the name of its field.
  Status locate(const Status& status) const;

 private:
  Document& document_;
  Status status_;
};

template <class T>
void Value::read(T& target, Result<T> (*parse)(std::string_view)) {
  std::string name;
  read(name);
  const Result<T> parsed = parse(name);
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
