#include "sightline/io/cloud.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "io/clouds/cloud_builder.hpp"
#include "io/clouds/cloud_formats.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "sightline/config.hpp"
#include "sightline/io/files.hpp"

namespace sightline::io {
namespace {

bool is_text_cloud_suffix(std::string_view suffix) {
  return suffix == ".xyz" || suffix == ".xyzi" || suffix == ".xyzn" || suffix == ".xyzrgb" ||
         suffix == ".pts" || suffix == ".asc";
}

Status check_cloud_options(const CloudOptions& options) {
  if (options.values_per_point < 3 || options.values_per_point > kMaxPointFields) {
    return invalid_argument("values_per_point is {}, expected 3 to {}", options.values_per_point,
                            kMaxPointFields);
  }
  const DataType type = options.value_type;
  if (type == DataType::kFloat16 || type == DataType::kFloat32 || type == DataType::kFloat64) {
    return {};
  }
  return invalid_argument("value_type is {}, expected float16, float32 or float64",
                          to_string(type));
}

Result<PointCloud> read_decoded(const std::filesystem::path& path, const CloudOptions& options) {
  const Result<DecodedCloud> decoded = options.decoder(path);
  SIGHTLINE_TRY(decoded.status());
  FileFields fields;
  for (const StoredField& field : decoded->fields) fields.push_back({field});
  const auto bytes = static_cast<std::int64_t>(decoded->records.size());
  const std::int64_t step = std::max<std::int64_t>(record_bytes(fields), 1);
  if (bytes % step != 0) {
    return invalid_argument("the decoder gave {} bytes, expected a multiple of {}", bytes, step);
  }
  Result<CloudBuilder> builder =
      CloudBuilder::create(std::move(fields), bytes / step, decoded->format, options);
  SIGHTLINE_TRY(builder.status());
  builder->add_records(decoded->records.data(), bytes / step);
  std::vector<std::string>& ignored = builder->source().ignored_fields;
  ignored.insert(ignored.end(), decoded->ignored_fields.begin(), decoded->ignored_fields.end());
  return builder->finish();
}

}  // namespace

CloudOptions cloud_options(const InputConfig& input) {
  CloudOptions options;
  options.values_per_point = input.values_per_point;
  options.states_values_per_point = input.states_values_per_point;
  options.value_type = input.value_type;
  options.check_layout = input.check_layout;
  options.source = OptionSource::kConfig;
  return options;
}

PointsView PointCloud::view() const {
  PointsView points =
      PointsView::from_floats(values.data(), size(), static_cast<int>(fields.size()));
  if (!precise_values.empty()) {
    points.data = precise_values.data();
    points.step *= 2;
    for (PointField& field : points.fields) field = {field.offset * 2, DataType::kFloat64};
  }
  if (points.field_count > 3 && !has_intensity()) points.field_count = 3;
  return points;
}

PointTimes PointCloud::times() const {
  const auto name = std::find_if(fields.begin(), fields.end(), is_time_field);
  if (name == fields.end() || values.empty()) return {};
  if (precise_times.empty()) {
    const auto width = static_cast<int>(fields.size());
    const auto offset = (name - fields.begin()) * static_cast<std::int64_t>(sizeof(float));
    return PointTimes::from_field(PointsView::from_floats(values.data(), size(), width), *name,
                                  {offset});
  }
  return PointTimes::from_field(
      PointsView::from_records(precise_times.data(), size(), sizeof(double), {}), *name,
      {0, DataType::kFloat64});
}

bool needs_decoder(std::string_view suffix) {
  return suffix == ".las" || suffix == ".laz" || suffix == ".feather";
}

Status lacks_decoder(std::string_view suffix) {
  return failure(StatusCode::kUnsupported,
                 "the extension is {}, which the Python package and its `sightline` command read: "
                 "pip install 'sightline3d[{}]'",
                 excerpt(suffix), suffix == ".feather" ? "feather" : "las");
}

bool has_cloud_extension(const std::filesystem::path& path) {
  const std::string suffix = format_suffix(path);
  return suffix == ".bin" || suffix == ".pcd.bin" || suffix == ".pcd" || suffix == ".ply" ||
         is_text_cloud_suffix(suffix) || needs_decoder(suffix);
}

Result<std::int64_t> npy_columns(const std::filesystem::path& path) {
  return on_file(path, [&]() -> Result<std::int64_t> {
    CloudStream stream;
    SIGHTLINE_TRY(stream.open(path));
    return read_npy_columns(stream);
  });
}

Result<PointCloud> read_cloud(const std::filesystem::path& path, const CloudOptions& options) {
  return on_file(path, [&]() -> Result<PointCloud> {
    SIGHTLINE_TRY(check_cloud_options(options));
    const std::string suffix = format_suffix(path);
    const bool is_text = is_text_cloud_suffix(suffix) || suffix == ".csv" || suffix == ".txt";
    if (suffix != ".npy" && !is_text && !has_cloud_extension(path)) {
      return failure(StatusCode::kUnsupported, "the extension is {}, expected {}", excerpt(suffix),
                     formats_of({FileKind::kCloud}));
    }
    CloudStream stream;
    SIGHTLINE_TRY(stream.open(path));
    if (needs_decoder(suffix)) {
      return options.decoder ? read_decoded(path, options) : lacks_decoder(suffix);
    }
    if (is_text) return read_text_cloud(stream, suffix, options);
    if (suffix == ".pcd") return read_pcd(stream, options);
    if (suffix == ".ply") return read_ply(stream, options);
    if (suffix == ".npy") return read_npy_cloud(stream, options);
    return read_bin(stream, suffix == ".pcd.bin", options);
  });
}

}  // namespace sightline::io
