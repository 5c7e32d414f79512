// Reading recorded point clouds. docs/file-formats.md describes the formats.
//
// Points keep the file's units and frame; the stages expect those of points.hpp. Any threads may
// call the functions at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sightline/export.hpp"
#include "sightline/points.hpp"
#include "sightline/status.hpp"

namespace sightline {
struct InputConfig;
}

namespace sightline::io {

/// A file beyond one of these limits is refused before memory is taken for its points.
inline constexpr std::int64_t kMaxCloudPoints = 50'000'000;
/// Also of one line of text, and of one point's record.
inline constexpr std::int64_t kMaxCloudHeaderBytes = std::int64_t{1} << 18;
/// Of the points of a compressed PCD file, and of a whole CSV or XYZ file.
inline constexpr std::int64_t kMaxUnpackedCloudBytes = std::int64_t{1} << 30;

/// A field as a file has it.
struct StoredField {
  std::string name;
  DataType type = DataType::kFloat32;
  /// How many values of the type each point has.
  std::int64_t count = 1;
};

/// The points of a format that the library leaves to others: LAS, LAZ or Feather.
struct DecodedCloud {
  /// For people.
  std::string format;
  std::vector<StoredField> fields;
  /// One point after another, little-endian and without padding.
  std::string records;
  std::vector<std::string> ignored_fields;
};

/// A failure's message need not name the file.
using CloudDecoder = std::function<Result<DecodedCloud>(const std::filesystem::path&)>;

/// Where the user sets CloudOptions, so that a message can say what to type.
enum class OptionSource { kArguments, kConfig, kFlags };

struct CloudOptions {
  /// The values that a point of a .bin file has, 3 to kMaxPointFields. Other files state their own.
  int values_per_point = 4;
  /// If set, a file without intensity gives this one to every point.
  std::optional<float> missing_intensity{};
  /// A .pcd.bin has five values, unless this is set or `values_per_point` is not its default.
  bool states_values_per_point = false;
  /// Of the values of a .bin: float16, float32 or float64.
  DataType value_type = DataType::kFloat32;
  /// Whether a .bin fails if another width, type or format clearly fits a sample of it better.
  bool check_layout = true;
  OptionSource source = OptionSource::kArguments;
  /// Without one, the formats of DecodedCloud are refused.
  CloudDecoder decoder{};
};

/// What a config says about reading its clouds.
SIGHTLINE_API CloudOptions cloud_options(const InputConfig& input);

/// How a cloud was stored, and what reading it lost.
struct CloudSource {
  /// For people, such as "PCD, binary_compressed".
  std::string format;
  /// In the file's order, without padding, lists and text. Empty for a .bin, which states none.
  std::vector<StoredField> fields;
  /// The stored name of the field that is read as the intensity; empty if there is none.
  std::string intensity_field;
  /// The rows of an organised cloud, whose points are read row by row; otherwise 1.
  std::int64_t rows = 1;
  /// Not in the cloud: lists, text, and fields that do not fit among the first kMaxPointFields.
  std::vector<std::string> ignored_fields;
  /// For each of the cloud's fields, the most that rounding to float32 changed one of
  /// PointCloud::values. It is large for map coordinates and for times since 1970.
  std::vector<double> rounding;
  /// Bytes after the points that the header does not account for, unless they are only padding.
  std::int64_t ignored_bytes = 0;
  /// Whether those bytes have the form of further points.
  bool has_uncounted_points = false;
};

/// Owns points on the host, in the file's order. No value is scaled, and no point is dropped.
struct PointCloud {
  /// "x", "y", "z", then "intensity" if there is one, then any others.
  std::vector<std::string> fields;
  /// Row-major [size(), fields.size()].
  std::vector<float> values;
  CloudSource source{};
  /// Empty unless float32 would move a point by more than 1 mm, as in map coordinates. Then it is
  /// `values` again, with x, y and z in full.
  std::vector<double> precise_values{};
  /// The first field that is_time_field(), in full. Empty unless the file has it in 64 bits or as
  /// text.
  std::vector<double> precise_times{};

  std::int64_t size() const {
    return fields.empty() ? 0 : static_cast<std::int64_t>(values.size() / fields.size());
  }
  bool has_intensity() const { return fields.size() > 3 && fields[3] == "intensity"; }

  /// Of `precise_values` if there are any, and valid while the values are. Stages take a fourth
  /// field for the intensity, so the view of a cloud without one has only x, y and z.
  SIGHTLINE_API PointsView view() const;
  /// For Frame::times, and valid as the view is. Null if no field holds the points' times.
  SIGHTLINE_API PointTimes times() const;
};

/// Which of a record's named fields are x, y, z and, if there is one, the intensity: three or four
/// indices, by the rules of read_cloud. Fails if one of the first three is missing, or comes twice.
SIGHTLINE_API Result<std::vector<std::size_t>> find_point_fields(
    const std::vector<std::string>& names);

/// Whether the name ends, in any letter case, as only a cloud's does. An .npy, .csv or .txt file
/// may hold a cloud or a table of boxes; see file_kind.
SIGHTLINE_API bool has_cloud_extension(const std::filesystem::path& path);

/// The columns of an .npy file's array of two axes, or 0 if the array is structured, with named
/// fields. Reads only the header. A failure's message starts with the path.
SIGHTLINE_API Result<std::int64_t> npy_columns(const std::filesystem::path& path);

/// Reads a KITTI .bin, a nuScenes .pcd.bin, a .pcd, a .ply, an .npy or a text file such as .xyz or
/// .csv, chosen by the end of its name. An empty .bin is a cloud without points. A failure's
/// message starts with the path.
SIGHTLINE_API Result<PointCloud> read_cloud(const std::filesystem::path& path,
                                            const CloudOptions& options = {});

}  // namespace sightline::io
