#include <algorithm>
#include <map>

#include "cli/class_names.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "core/errors.hpp"
#include "sightline/io/box_table.hpp"

namespace sightline::cli {
namespace {

Status check_arguments(const NmsArguments& arguments) {
  SIGHTLINE_TRY(validate(arguments.options));
  for (const auto& [name, threshold] : arguments.class_thresholds) {
    SuppressionRule rule;
    rule.metric = arguments.options.metric;
    rule.threshold = threshold;
    SIGHTLINE_TRY(prefixed("--class-threshold " + name, validate(rule)));
  }
  return {};
}

/// The label that some box of the table has under this name or number.
std::optional<std::int32_t> find_label(const io::BoxTable& table, const std::string& name) {
  if (!table.class_names.empty()) return find_class(table.class_names, name);
  const std::vector<std::int32_t>& labels = table.candidates.labels;
  const std::optional<std::int32_t> number = io::parse_number<std::int32_t>(name);
  return std::find(labels.begin(), labels.end(), number) == labels.end() ? std::nullopt : number;
}

void note(const NmsArguments& arguments, std::string_view text) {
  tell(fmt::format("note: {}: {}", arguments.file.native(), text));
}

void note_similar_names(const io::BoxTable& table, const NmsArguments& arguments) {
  std::map<std::string, std::string> spellings;
  for (const std::string& name : table.class_names) {
    const auto [other, is_new] = spellings.emplace(io::lower_case(io::trimmed(name)), name);
    if (is_new) continue;
    note(arguments, fmt::format("the labels {} and {} count as separate classes",
                                io::excerpt(other->second), io::excerpt(name)));
  }
}

Result<NmsResult> suppress(const io::BoxTable& table, const NmsArguments& arguments) {
  RuntimeConfig runtime;
  arguments.runtime.apply_to(runtime);
  const Result<Context> context = make_context(runtime, arguments.runtime.verbose);
  if (!context.ok()) return context.status();

  NmsOptions options = arguments.options;
  options.strategy = runtime.strategy;
  for (const auto& [name, threshold] : arguments.class_thresholds) {
    if (const std::optional<std::int32_t> label = find_label(table, name)) {
      options.class_thresholds[*label] = threshold;
    } else {
      note(arguments, fmt::format("no box has the label {}, so its threshold is unused", name));
    }
  }
  CandidatesView candidates = table.candidates.view();
  if (!arguments.per_class && arguments.class_thresholds.empty()) {
    candidates.labels = {};
  } else if (!candidates.has_labels() && table.size() != 0) {
    note(arguments, "there are no labels, so all boxes count as one class");
  } else {
    note_similar_names(table, arguments);
  }
  return nms(candidates, options, *context);
}

ExitCode print_rows(const io::BoxTable& table, const std::vector<std::int64_t>& kept) {
  const Result<io::BoxTable> rows = io::select_rows(table, kept);
  const Result<std::string> text = rows.ok() ? io::format_csv(*rows) : rows.status();
  return text.ok() ? print_result(*text) : fail(text.status());
}

ExitCode print_indices(const std::vector<std::int64_t>& kept) {
  std::string text;
  for (const std::int64_t index : kept) text += std::to_string(index) + '\n';
  return print_result(text);
}

}  // namespace

ExitCode nms_command(const NmsArguments& arguments) {
  if (const Status usage = check_arguments(arguments); !usage.ok()) {
    return fail(usage, ExitCode::kBadUsage);
  }
  const Result<io::BoxTable> table = io::read_box_table(arguments.file);
  if (!table.ok()) return fail(table.status());
  const Result<NmsResult> result = suppress(*table, arguments);
  if (!result.ok()) return fail(result.status());

  if (result->invalid != 0) {
    note(arguments, fmt::format("dropped {} (a NaN score, a value that is not finite, or a "
                                "negative extent)",
                                counted(result->invalid, "invalid box", "invalid boxes")));
  }
  if (arguments.indices) return print_indices(result->kept);
  if (!table->ignored_columns.empty()) {
    note(arguments, fmt::format("not printed: {}; --indices leads back to the whole rows",
                                listed(table->ignored_columns)));
  }
  return print_rows(*table, result->kept);
}

}  // namespace sightline::cli
