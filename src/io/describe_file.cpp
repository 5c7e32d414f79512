#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <type_traits>

#include "core/data_types.hpp"
#include "core/errors.hpp"
#include "io/boxes/centres.hpp"
#include "io/boxes/table_columns.hpp"
#include "io/clouds/cloud_fields.hpp"
#include "io/file.hpp"
#include "sightline/ground.hpp"
#include "sightline/io/box_table.hpp"
#include "sightline/io/files.hpp"
#include "sightline/io/json_text.hpp"
#include "sightline/io/messages.hpp"
#include "sightline/io/tensor_file.hpp"

namespace sightline::io {
namespace {

/// Of `count` values that lie `stride` apart. Those of 64 bits keep all their digits.
template <class T>
Report bounds_of(const T* values, std::int64_t count, std::int64_t stride = 1) {
  using Shown = std::conditional_t<sizeof(T) == sizeof(double), T, float>;
  Shown low = std::numeric_limits<Shown>::max();
  Shown high = std::numeric_limits<Shown>::lowest();
  std::int64_t non_finite = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    Shown value{};
    if constexpr (std::is_same_v<Shown, T>) {
      value = values[i * stride];
    } else {
      value = widen(values[i * stride]);
    }
    if (std::isfinite(value)) {
      low = std::min(low, value);
      high = std::max(high, value);
    } else {
      ++non_finite;
    }
  }
  std::string bounds = low <= high ? fmt::format("{} to {}", low, high) : "no finite value";
  if (non_finite != 0) bounds += fmt::format(" ({} NaN or infinite)", non_finite);
  const auto if_any = [&](Shown bound) { return low <= high ? Json(bound) : Json(); };
  return {bounds, {{"min", if_any(low)}, {"max", if_any(high)}, {"not_finite", non_finite}}};
}

Report bounds_of(const std::string* texts, std::int64_t /*count*/) {
  return {"text, such as " + excerpt(texts[0]), {{"example", texts[0]}}};
}

/// An indented row, and a member of the same name.
void add_entry(const std::string& name, const Report& entry, Report& entries) {
  entries.add("  " + name, entry.text, name, Json::object(entry.members));
}

/// The heading is left out of the text if there are no entries.
Report section_of(const char* heading, const char* key, const Report& entries) {
  return {entries.text.empty() ? "" : heading + ('\n' + entries.text),
          {{key, Json::object(entries.members)}}};
}

/// The row is left out if there are no names.
Report names_row(const char* heading, const char* key, const std::vector<std::string>& names) {
  return {names.empty() ? "" : report_row(heading, listed(names)), {{key, Json::array(names)}}};
}

/// How the file holds its points.
Report storage_rows(const CloudSource& source) {
  Report fields;
  for (const StoredField& field : source.fields) {
    std::string type(to_string(field.type));
    if (field.count != 1) type += fmt::format(" [{}]", field.count);
    const bool is_renamed = field.name == source.intensity_field && field.name != "intensity";
    if (is_renamed) type += ", read as intensity";
    add_entry(field.name, {type, {{"type", to_string(field.type)}, {"count", field.count}}},
              fields);
  }
  Report report;
  report.add("Format", source.format, "format", source.format);
  report.add(section_of("Stored fields", "stored_fields", fields));
  return report;
}

Report loss_rows(const PointCloud& cloud) {
  const CloudSource& source = cloud.source;
  std::vector<std::string> ignored = source.ignored_fields;
  if (source.ignored_bytes != 0) {
    ignored.push_back(fmt::format("{} bytes after the points", source.ignored_bytes));
  }
  Report report{cloud.has_intensity() ? "" : report_row("Intensity", "none"),
                {{"has_intensity", cloud.has_intensity()}}};
  report.add(names_row("float32 rounds", "rounded", rounded_fields(cloud)));
  report.add(names_row("Not read", "not_read", ignored));
  return report;
}

/// The rows are left out if the cloud shows no ground.
Report mount_rows(const PointCloud& cloud) {
  const Result<std::optional<GroundFit>> fit = fit_ground(cloud.view());
  if (!fit.ok() || !*fit) return {"", {{"mount", Json()}}};
  const GroundFit& ground = **fit;
  const double height = std::round(ground.height * 100) / 100 + 0.0;
  const double tilt = std::round(ground.tilt * 1800 / kPi) / 10;
  return {report_row("Mount height", fmt::format("{:.2f} m above the ground", height)) +
              report_row("Mount tilt", fmt::format("{:.1f} degrees, levelled by rotation_wxyz: {}",
                                                   tilt, bracketed(ground.rotation_wxyz))),
          {{"mount", Json::object({{"height", height},
                                   {"tilt_degrees", tilt},
                                   {"rotation_wxyz", Json::array(ground.rotation_wxyz)}})}}};
}

Result<Report> describe_cloud(const std::filesystem::path& path, const CloudOptions& options) {
  const Result<PointCloud> cloud = read_cloud(path, options);
  if (!cloud.ok()) return cloud.status();
  const auto width = static_cast<std::int64_t>(cloud->fields.size());
  Report bounds;
  for (std::int64_t index = 0; index < width && cloud->size() != 0; ++index) {
    const bool is_precise = index < 3 && !cloud->precise_values.empty();
    add_entry(cloud->fields[index],
              is_precise ? bounds_of(cloud->precise_values.data() + index, cloud->size(), width)
                         : bounds_of(cloud->values.data() + index, cloud->size(), width),
              bounds);
  }
  std::string points = std::to_string(cloud->size());
  if (const std::int64_t rows = cloud->source.rows; rows > 1) {
    points += fmt::format(", in {} rows of {}", rows, cloud->size() / rows);
  }
  Report report{"", {{"kind", "cloud"}}};
  report.add(storage_rows(cloud->source));
  report.add(names_row("Fields", "fields", cloud->fields));
  report.add("Points", points, "points", cloud->size());
  report.members.emplace_back("rows", std::max<std::int64_t>(cloud->source.rows, 1));
  report.add(section_of("Bounds", "bounds", bounds));
  report.add(mount_rows(*cloud));
  report.add(loss_rows(*cloud));
  return report;
}

Report classes_row(const BoxTable& table) {
  std::map<std::int32_t, std::int64_t> counts;
  for (const std::int32_t label : table.candidates.labels) ++counts[label];
  std::vector<std::string> parts;
  Json::Members by_name;
  for (const auto& [label, count] : counts) {
    by_name.emplace_back(class_name(table.class_names, label), count);
    parts.push_back(fmt::format("{} ({})", by_name.back().first, count));
  }
  return {parts.empty() ? "" : report_row("Classes", listed(parts)),
          {{"classes", Json::object(by_name)}}};
}

Report frame_rows(const BoxTable& table) {
  const auto& [stamp_ns, pose, origin] = table.candidates.frame;
  Report report;
  if (!table.frame_id.empty()) report.add("Frame id", table.frame_id, "frame_id", table.frame_id);
  if (stamp_ns) report.add("Stamp", fmt::format("{} ns", *stamp_ns), "stamp_ns", *stamp_ns);
  if (pose) {
    report.add("Pose",
               fmt::format("translation {}, rotation_wxyz {}", bracketed(pose->translation),
                           bracketed(pose->rotation_wxyz)),
               "pose",
               Json::object({{"translation", Json::array(pose->translation)},
                             {"rotation_wxyz", Json::array(pose->rotation_wxyz)}}));
  }
  return report;
}

Result<Report> describe_table(const std::filesystem::path& path) {
  const Result<BoxTable> table = read_box_table(path, {/*require_scores=*/false});
  if (!table.ok()) return table.status();
  const Candidates& candidates = table->candidates;
  std::vector<std::string> names;
  Report bounds;
  const auto add = [&](std::string_view name, const auto* values) {
    names.emplace_back(name);
    if (table->size() != 0) add_entry(names.back(), bounds_of(values, table->size()), bounds);
  };
  for (int field = 0; field < kBoxFields; ++field) {
    if (field < 3) {
      add(kColumnNames[field], written_coordinates(candidates, field).data());
    } else {
      add(kColumnNames[field], candidates.boxes.field(static_cast<BoxField>(field)));
    }
  }
  if (table->has_scores) add("score", candidates.scores.data());
  for (const Extra& extra : candidates.extras) {
    extra.visit([&](const auto& values) { add(extra.name, values.data()); });
  }
  if (!candidates.labels.empty()) names.emplace_back("label");
  Report report{"", {{"kind", "boxes"}}};
  report.add(names_row("Fields", "fields", names));
  report.add(names_row("Not read", "not_read", table->ignored_columns));
  report.add(frame_rows(*table));
  report.add("Boxes", std::to_string(table->size()), "boxes", table->size());
  report.add(classes_row(*table));
  report.add(section_of("Bounds", "bounds", bounds));
  return report;
}

Result<Report> describe_tensors(const std::filesystem::path& path) {
  const Result<TensorFile> file = read_tensors(path);
  if (!file.ok()) return file.status();
  Report tensors;
  for (const NamedTensor& named : file->tensors()) {
    const ConstTensorView& view = named.tensor;
    Report entry{fmt::format("{} {}, ", to_string(view.type), to_string(view.shape)),
                 {{"type", to_string(view.type)}, {"shape", Json::array(view.shape)}}};
    entry.add(visit_type(view.type, [&](auto zero) {
      return bounds_of(static_cast<const decltype(zero)*>(view.data), element_count(view.shape));
    }));
    add_entry(named.name, entry, tensors);
  }
  Report report{report_row("Tensors", std::to_string(file->tensors().size())) + tensors.text,
                {{"kind", "tensors"}, {"tensors", Json::object(tensors.members)}}};
  report.add(names_row("Not read", "not_read", file->skipped()));
  return report;
}

/// Nothing in an array of 8 or 9 columns tells whether its rows are points or boxes.
Result<Report> describe_array(const std::filesystem::path& path, const CloudOptions& options) {
  const Result<std::int64_t> columns = npy_columns(path);
  SIGHTLINE_TRY(columns.status());
  Result<Report> cloud = describe_cloud(path, options);
  SIGHTLINE_TRY(cloud.status());
  const Result<Report> table = describe_table(path);
  if (!table.ok()) {
    cloud->add("Not a box table", table.status().message(), "not_boxes", table.status().message());
    return cloud;
  }
  Report report;
  report.add("Content", fmt::format("{} columns: a table of boxes or a cloud", *columns), "kind",
             "boxes_or_cloud");
  report.add(section_of("\nAs boxes", "as_boxes", *table));
  report.add(section_of("\nAs a cloud", "as_cloud", *cloud));
  return report;
}

}  // namespace

Result<Report> report_on_file(const std::filesystem::path& path, const CloudOptions& options) {
  return catch_out_of_memory([&]() -> Result<Report> {
    const Result<FileKind> kind = file_kind(path);
    if (!kind.ok()) return kind.status();
    if (*kind == FileKind::kCloud) return describe_cloud(path, options);
    if (*kind == FileKind::kTensors) return describe_tensors(path);
    return format_suffix(path) == ".npy" ? describe_array(path, options) : describe_table(path);
  });
}

Result<std::string> describe_file(const std::filesystem::path& path, const CloudOptions& options) {
  return catch_out_of_memory([&]() -> Result<std::string> {
    Result<Report> report = report_on_file(path, options);
    SIGHTLINE_TRY(report.status());
    return std::move(report->text);
  });
}

}  // namespace sightline::io
