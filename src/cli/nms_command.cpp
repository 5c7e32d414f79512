#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/console.hpp"
#include "cli/number_text.hpp"
#include "cli/review_commands.hpp"
#include "cli/try.hpp"
#include "sightline/io/box_table.hpp"
#include "sightline/io/classes.hpp"
#include "sightline/io/results.hpp"

namespace sightline::cli {
namespace {

/// All but those that need the table's labels.
NmsOptions options_without_classes(const NmsArguments& arguments) {
  NmsOptions options = arguments.options;
  if (arguments.decay) {
    options.soft = arguments.soft;
    options.soft->decay = *arguments.decay;
  }
  return options;
}

Status check_arguments(const NmsArguments& arguments) {
  SIGHTLINE_CLI_TRY(validate(options_without_classes(arguments)));
  for (const auto& [name, factor] : arguments.size_factors) {
    NmsOptions options;
    options.metric = arguments.options.metric;
    options.size_factors[0] = factor;
    const Status status = validate(options);
    if (status.ok()) continue;
    return {status.code(),
            fmt::format("--size-factor {} is {}, expected {}", name, factor, status.rule())};
  }
  for (const auto& [name, threshold] : arguments.class_thresholds) {
    SuppressionRule rule;
    rule.metric = arguments.options.metric;
    rule.threshold = threshold;
    const Status status = validate(rule);
    if (status.ok()) continue;
    return {status.code(), fmt::format("--class-threshold {}: {}", name, status.message())};
  }
  return {};
}

/// The label that some box of the table has under this name or number.
std::optional<std::int32_t> find_label(const io::BoxTable& table, const std::string& name) {
  if (!table.class_names.empty()) return io::find_class(table.class_names, name);
  const std::vector<std::int32_t>& labels = table.candidates.labels;
  const std::optional<std::int32_t> number = parse_number<std::int32_t>(name);
  return std::find(labels.begin(), labels.end(), number) == labels.end() ? std::nullopt : number;
}

Result<NmsResult> suppress(const io::BoxTable& table, const NmsArguments& arguments) {
  RuntimeConfig runtime;
  arguments.runtime.apply_to(runtime);
  const Result<Context> context = make_context(runtime, arguments.runtime.verbose);
  if (!context.ok()) return context.status();

  NmsOptions options = options_without_classes(arguments);
  options.strategy = runtime.strategy;
  const auto labelled = [&](const auto& by_name, const char* what) {
    std::map<std::int32_t, double> values;
    for (const auto& [name, value] : by_name) {
      if (const std::optional<std::int32_t> label = find_label(table, name)) {
        values[*label] = value;
      } else {
        tell(fmt::format("note: {}: no box has the label {}, so its {} is unused",
                         arguments.file.native(), name, what));
      }
    }
    return values;
  };
  options.class_thresholds = labelled(arguments.class_thresholds, "threshold");
  options.size_factors = labelled(arguments.size_factors, "size factor");
  const bool per_class = arguments.per_class || !arguments.class_thresholds.empty();
  options.across_classes = !per_class && !options.size_factors.empty();
  const bool by_label = per_class || options.across_classes;
  if (by_label) tell_notes(arguments.file, io::class_notes(table));
  return io::nms_by_frame(table.candidates, by_label, options, *context);
}

ExitCode print_rows(const io::BoxTable& table, const NmsResult& result, bool as_json) {
  Result<io::BoxTable> rows = io::select_rows(table, result.kept);
  const Status updated = rows.ok() ? update_kept_rows(result, rows->candidates) : rows.status();
  if (!updated.ok()) return fail(updated);
  const Result<std::string> text = as_json ? io::format_json(*rows) : io::format_csv(*rows);
  return text.ok() ? print_result(*text) : fail(text.status());
}

ExitCode print_indices(const std::vector<std::int64_t>& kept, bool as_json) {
  if (as_json) return print_result(io::Json::array(kept).text() + '\n');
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
  tell_notes(arguments.file, io::reading_notes(*table));
  const Result<NmsResult> result = suppress(*table, arguments);
  if (!result.ok()) return fail(result.status());

  if (result->invalid != 0) {
    tell(fmt::format(
        "note: {}: dropped {} (a NaN score, a value that is not finite, or a negative extent)",
        arguments.file.native(), counted(result->invalid, "invalid box", "invalid boxes")));
  }
  if (result->low_score != 0) {
    tell(fmt::format("note: {}: dropped {} that came with a score below --min-score",
                     arguments.file.native(), counted(result->low_score, "box", "boxes")));
  }
  if (arguments.indices) return print_indices(result->kept, arguments.json);
  return print_rows(*table, *result, arguments.json);
}

}  // namespace sightline::cli
