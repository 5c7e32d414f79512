// From the points of a file, in any layout, to a PointCloud.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/clouds/cloud_fields.hpp"
#include "io/clouds/cloud_stream.hpp"
#include "sightline/io/cloud.hpp"

namespace sightline::io {

/// Fails if a file may not have that many. They are a double, since they may be a product.
Status check_point_count(double points);
/// "its 5 points", for CloudStream::require.
std::string its_points(std::int64_t points);

class CloudBuilder {
 public:
  /// Checks the fields and the limits. It takes no memory for the points yet.
  static Result<CloudBuilder> create(FileFields fields, std::int64_t points, std::string format,
                                     const CloudOptions& options);

  /// All the points, as one record after another.
  Status read_records(CloudStream& stream);
  /// All the points, as all values of one field after those of another.
  void add_planes(const char* planes);
  /// Some of the points. The caller has checked that the file is large enough for all.
  void add_records(const char* records, std::int64_t count);

  /// Fails unless the rest of the file is long enough for all the points as text.
  Status require_text(const CloudStream& stream) const;
  /// The next line of points. Fails at the end of the file.
  Status next_text(CloudStream& stream, Words& words) const;
  /// One point, with a word for each value of each field.
  Status add_text(const Words& words, std::int64_t line);

  CloudSource& source() { return cloud_.source; }
  PointCloud finish() { return std::move(cloud_); }
  /// Where the points should be the last thing in the file: reports what follows them.
  Result<PointCloud> finish_file(CloudStream& stream);

 private:
  /// Where a column's values are.
  struct Place {
    /// Of the field in a record, and of the value in its field.
    std::int64_t field_byte = 0;
    std::int64_t part_byte = 0;
    std::int64_t word = 0;
    /// How many columns from this one on are float32 values that lie side by side, as they do here.
    std::size_t plain_run = 0;
  };

  CloudBuilder() = default;
  void find_places();
  float* grow(std::int64_t count);
  void convert(std::size_t column, const char* first, std::int64_t step, std::int64_t count,
               float* rows);
  /// Once the cloud is known to need precise values, brings them up to its size and says so.
  bool grow_precise();
  /// One coordinate of the last `count` points.
  void keep_precise(std::size_t axis, const char* first, std::int64_t step, std::int64_t count);
  /// A column of the last `count` points, if it holds their times in 64 bits.
  void keep_times(std::size_t column, const char* first, std::int64_t step, std::int64_t count);

  FileFields fields_;
  std::vector<CloudColumn> columns_;
  std::vector<Place> places_;
  std::optional<std::size_t> time_column_;
  std::int64_t points_ = 0;
  std::int64_t step_ = 0;
  std::int64_t words_ = 0;
  float missing_intensity_ = 0;
  bool is_text_ = false;
  PointCloud cloud_;
};

}  // namespace sightline::io
