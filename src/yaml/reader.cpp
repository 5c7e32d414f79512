#include "yaml/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "core/settings.hpp"
#include "core/text.hpp"

namespace sightline::yaml {
namespace {

using Kind = TreeNode::Kind;

/// The letters to insert, remove or replace to turn one name into the other, whatever their case.
std::size_t edit_distance(std::string_view first, std::string_view second) {
  constexpr std::size_t kLongestName = 64;
  const std::string a = lower_case(first.substr(0, kLongestName));
  const std::string b = lower_case(second.substr(0, kLongestName));
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

/// `names` is not empty.
template <class Names>
std::string_view nearest(std::string_view word, const Names& names) {
  return *std::min_element(names.begin(), names.end(), [&](const auto& a, const auto& b) {
    return edit_distance(word, a) < edit_distance(word, b);
  });
}

template <class Names>
std::string one_of(std::string_view word, const Names& names) {
  const std::string hint =
      word.empty() ? "" : fmt::format(" (nearest: '{}')", nearest(word, names));
  return fmt::format("one of {}{}", join(names, ", "), hint);
}

std::string class_rule(std::string_view word, const std::vector<std::string>& classes) {
  if (classes.empty()) return "a name from 'classes', which is not set";
  return one_of(word, classes);
}

std::optional<int> label_of(std::string_view name, const std::vector<std::string>& classes) {
  const auto found =
      std::find_if(classes.begin(), classes.end(),
                   [key = class_key(name)](const auto& it) { return class_key(it) == key; });
  if (found == classes.end()) return std::nullopt;
  return static_cast<int>(found - classes.begin());
}

std::string describe(const TreeNode& node) {
  if (node.kind == Kind::kScalar) return quote(node.text);
  if (node.kind == Kind::kList) return fmt::format("a list of {}", node.children.size());
  if (node.kind == Kind::kMap) return "a map of keys";
  return node.kind == Kind::kNull ? "empty" : "missing";
}

/// Its key is that of the section, which has no such entry.
Status unknown_entry(std::string_view kind, std::string_view name, const std::string& section,
                     std::string_view rule) {
  const std::string lead =
      fmt::format("unknown {} {}{}", kind, quote(name), section.empty() ? "" : " in ");
  std::string message = fmt::format("{}{}, expected {}", lead, section, rule);
  const Status::Parts parts{static_cast<std::uint32_t>(lead.size()),
                            static_cast<std::uint32_t>(lead.size() + section.size()),
                            static_cast<std::uint32_t>(message.size() - rule.size())};
  return {StatusCode::kInvalidArgument, std::move(message), parts};
}

/// YAML's spellings "+1" and "-.inf" as std::from_chars takes them.
std::string plain_number(std::string_view text) {
  std::string number = lower_case(text);
  if (number.size() > 1 && number[0] == '+' && number[1] != '-') number.erase(0, 1);
  if (number == ".inf" || number == "-.inf") number.erase(number.find('.'), 1);
  return number;
}

}  // namespace

void Value::read(bool& target) {
  const std::string word = lower_case(node_.text);
  target = word == "true" || word == "yes" || word == "on";
  if (!target && word != "false" && word != "no" && word != "off") refuse("true or false");
}

// std::from_chars ignores the locale, which yaml-cpp's own conversions do not.
template <class Number>
void Value::read_number(Number& target, std::string_view rule) {
  const std::string text = plain_number(node_.text);
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, target);
  if (error == std::errc::result_out_of_range) {
    refuse(fmt::format("{} that fits in {} bits", rule, 8 * sizeof(Number)));
  } else if (error != std::errc() || stop != end) {
    refuse(fmt::format("{} such as {}", rule, std::is_integral_v<Number> ? "1000" : "0.5"));
  }
}

void Value::read(int& target) { read_number(target, "a whole number"); }
void Value::read(std::int64_t& target) { read_number(target, "a whole number"); }
void Value::read(float& target) { read_number(target, "a number"); }
void Value::read(double& target) { read_number(target, "a number"); }

void Value::read(std::string& target) {
  if (expect(Kind::kScalar, "a name")) target = node_.text;
}

void Value::read(std::int32_t& label, const std::vector<std::string>& classes) {
  if (const std::optional<int> found = label_of(node_.text, classes)) {
    label = *found;
  } else {
    refuse(class_rule(node_.text, classes));
  }
}

void Value::refuse(std::string_view rule) {
  reader_.fail(node_, path_.empty()
                          ? invalid_argument("the config is {}, expected {}", describe(node_), rule)
                          : setting_failure(path_, describe(node_), rule));
}

void Value::fail(const Status& status) { reader_.fail(node_, prefixed(path_, status)); }

bool Value::expect(Kind kind, std::string_view rule) {
  if (node_.kind != kind) refuse(rule);
  return reader_.status().ok();
}

std::vector<Value> Value::elements(std::optional<std::size_t> count) {
  if (count && (node_.kind != Kind::kList || node_.children.size() != *count)) {
    refuse(fmt::format("a list of {}", *count));
  }
  std::vector<Value> values;
  if (!expect(Kind::kList, "a list: [a, b], or a line starting with '- ' for each")) return values;
  for (TreeNode& element : node_.children) values.push_back(child(element));
  return values;
}

std::vector<std::pair<int, Value>> Value::class_entries(const std::vector<std::string>& classes) {
  std::vector<std::pair<int, Value>> entries;
  if (node_.kind == Kind::kNull || !expect(Kind::kMap, "class names with values")) return entries;
  for (TreeNode& entry : node_.children) {
    const std::optional<int> label = label_of(entry.key, classes);
    if (!label) {
      reader_.fail(entry, unknown_entry("class", entry.key, path_, class_rule(entry.key, classes)));
      break;
    }
    if (std::any_of(entries.begin(), entries.end(), [&](auto& it) { return it.first == *label; })) {
      child(entry).refuse("only one value for each class");
      break;
    }
    entry.label = std::to_string(*label);
    entries.emplace_back(*label, child(entry));
  }
  return entries;
}

Value Value::child(TreeNode& node) const { return {reader_, node, path_to(node.key)}; }

std::string Value::path_to(std::string_view key) const {
  return fmt::format("{}{}{}", path_, path_.empty() ? "" : ".", key);
}

void Value::report(const Status& status) {
  if (status.ok()) return;
  if (status.key().empty()) return reader_.fail(status);
  refuse(status.rule());
}

// A section whose keys are all commented out is an empty one.
Section::Section(Value value) : value_(std::move(value)), on_missing_(value_.reader_) {
  if (value_.node_.kind != Kind::kNull) value_.expect(Kind::kMap, "keys with values, as 'key: 1'");
}

TreeNode Section::stand_in(std::string_view key) const {
  return {Kind::kMissing, {}, std::string(key), {}, value_.node_.line, value_.node_.set_by, {}};
}

void Section::forbid(std::string_view key, std::string_view rule) {
  const std::optional<Value> value = take(key);
  if (value && value->node_.kind != Kind::kNull) {
    value_.reader_.fail(value->node_, setting_failure(value->path_, "set", rule));
  }
}

// What a later key means may depend on a missing one, so nothing is read after that.
std::optional<Value> Section::take(std::string_view key) {
  if (std::find(known_.begin(), known_.end(), key) == known_.end()) known_.push_back(key);
  TreeNode* const node = value_.node_.find(key);
  if (node == nullptr || !missing_.empty() || !value_.reader_.status().ok()) return std::nullopt;
  return value_.child(*node);
}

void Section::finish() {
  if (!value_.reader_.status().ok()) return;
  for (const TreeNode& entry : value_.node_.children) {
    if (std::find(known_.begin(), known_.end(), entry.key) != known_.end()) continue;
    // With a key missing, only a misspelling of it is sure to be unknown.
    const bool is_misspelt = 2 * edit_distance(entry.key, missing_) <= missing_.size() ||
                             entry.key.find(missing_) != std::string::npos;
    if (!missing_.empty() && !is_misspelt) continue;
    return value_.reader_.fail(
        entry, unknown_entry("key", entry.key, value_.path_, one_of(entry.key, known_)));
  }
  value_.reader_.fail(on_missing_.status());
}

void Reader::fail(const TreeNode& node, const Status& status) {
  fail(prefixed(place_of(node, source_name_), status));
}

void Reader::fail(const Status& status) {
  if (status_.ok()) status_ = status;
}

Status Reader::locate(const Status& status) const {
  if (status.key().empty()) return status;
  std::string spelled;
  TreeNode* node = &root_;
  for (std::string_view rest = status.key(); !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find('.'));
    TreeNode* const child = node->find(word);
    if (child != nullptr) node = child;
    // A class goes by its name, as the user wrote it.
    spelled += child != nullptr ? std::string_view(child->key) : word;
    spelled += rest.substr(word.size(), 1);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return prefixed(place_of(*node, source_name_), with_key(spelled, status));
}

}  // namespace sightline::yaml
