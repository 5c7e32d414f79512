#include "sightline/io/cloud.hpp"

#include "core/errors.hpp"
#include "io/file.hpp"
#include "io/npy.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "cloud files are read as they lie");

std::vector<std::string> plain_fields(int count) {
  std::vector<std::string> fields{"x", "y", "z", "intensity"};
  fields.resize(count);
  for (int index = 4; index < count; ++index) fields[index] = fmt::format("value{}", index + 1);
  return fields;
}

Result<PointCloud> read_float_records(const std::filesystem::path& path,
                                      std::vector<std::string> fields) {
  const Result<std::int64_t> bytes = file_bytes(path);
  if (!bytes.ok()) return bytes.status();
  const auto step = static_cast<std::int64_t>(fields.size() * sizeof(float));
  const std::int64_t count = *bytes / step;
  if (count > kMaxCloudPoints) {
    return invalid_argument("there are {} points, expected at most {}", count, kMaxCloudPoints);
  }
  if (*bytes % step != 0) {
    return invalid_argument(
        "size is {} bytes, expected a multiple of {} ({} float32 values a point), such as {} or "
        "{}: the file is truncated, or its points have another number of values",
        *bytes, step, fields.size(), count * step, (count + 1) * step);
  }
  PointCloud cloud{std::move(fields), std::vector<float>(*bytes / sizeof(float))};
  SIGHTLINE_TRY(read_bytes(path, cloud.values.data(), *bytes));
  return cloud;
}

}  // namespace

bool has_cloud_extension(const std::filesystem::path& path) {
  const std::string suffix = format_suffix(path);
  return suffix == ".bin" || suffix == ".pcd.bin" || suffix == ".pcd" || suffix == ".ply";
}

Result<std::int64_t> npy_columns(const std::filesystem::path& path) {
  return on_file(path, [&]() -> Result<std::int64_t> {
    const Result<std::int64_t> bytes = file_bytes(path);
    SIGHTLINE_TRY(bytes.status());
    std::string start(std::min(*bytes, kMaxCloudHeaderBytes), '\0');
    SIGHTLINE_TRY(read_bytes(path, start.data(), static_cast<std::int64_t>(start.size())));
    const Result<NpyHeader> header = parse_npy_header(start, *bytes);
    SIGHTLINE_TRY(header.status());
    if (starts_with(header->descr, "[")) return 0;
    if (header->shape.rank() == 2) return header->shape[1];
    return invalid_argument("shape is {}, expected two axes: a row for each point or box",
                            to_string(header->shape));
  });
}

Result<PointCloud> read_cloud(const std::filesystem::path& path, const CloudOptions& options) {
  return on_file(path, [&]() -> Result<PointCloud> {
    if (options.values_per_point < 3 || options.values_per_point > kMaxPointFields) {
      return invalid_argument("values_per_point is {}, expected 3 to {}", options.values_per_point,
                              kMaxPointFields);
    }
    const std::string suffix = format_suffix(path);
    if (suffix == ".bin") return read_float_records(path, plain_fields(options.values_per_point));
    if (suffix == ".pcd.bin") return read_float_records(path, {"x", "y", "z", "intensity", "ring"});
    return failure(StatusCode::kUnsupported,
                   "the extension is {}, expected a cloud in .bin or .pcd.bin", excerpt(suffix));
  });
}

}  // namespace sightline::io
