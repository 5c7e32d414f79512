// Reading and writing tables of boxes. docs/file-formats.md describes the formats.
//
// Units and axes are those of boxes.hpp. Boxes stay in the file's frame. Any threads may call the
// functions at once, as long as none writes a file that another uses.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/detections.hpp"
#include "sightline/export.hpp"
#include "sightline/status.hpp"

namespace sightline::io {

/// A larger file is refused before it is read.
inline constexpr std::int64_t kMaxTableBytes = std::int64_t{256} << 20;
inline constexpr std::int64_t kMaxTableRows = 2'000'000;
inline constexpr std::int64_t kMaxTableColumns = 1024;

struct BoxTableOptions {
  /// If false, a CSV without a score column, such as labelled boxes, gives each box a score of 1.
  bool require_scores = true;
};

struct BoxTable {
  /// In the file's order, invalid boxes too. Its labels are empty if the file has none.
  Candidates candidates;
  /// Label i is named class_names[i]. A file's names are numbered by first appearance. Empty if
  /// the file's labels are numbers, which are then kept as they are.
  std::vector<std::string> class_names;
  /// One value for each box. A CSV gives "vx", "vy" and variances such as "var_x" if it has them.
  /// Those of `candidates` are neither read nor written.
  std::vector<Extra> extras;
  /// False if the scores were filled in; see BoxTableOptions::require_scores.
  bool has_scores = true;
  /// The file's other columns, which were not read.
  std::vector<std::string> ignored_columns;
  /// The most that rounding to float32 moved a centre along one axis, in metres. Only coordinates
  /// beyond 100 km count, such as a map's; nearer ones move by less than 4 mm.
  double centre_rounding = 0;

  std::int64_t size() const { return candidates.size(); }
};

/// Reads a .csv file with named columns, a .json file of write_json, or an .npy array whose rows
/// are x, y, z, dx, dy, dz, yaw, score and perhaps a label. A failure's message starts with the
/// path, and the line in a CSV.
SIGHTLINE_API Result<BoxTable> read_box_table(const std::filesystem::path& path,
                                              const BoxTableOptions& options = {});

/// The given rows, in the given order: with NmsResult::kept, the boxes that NMS keeps.
SIGHTLINE_API Result<BoxTable> select_rows(const BoxTable& table,
                                           const std::vector<std::int64_t>& rows);

/// The columns x,y,z,dx,dy,dz,yaw,score,label and then the extras; no label column if the boxes
/// have no labels. Numbers are the shortest text that reads back as the same float32, under any
/// locale. A label without a name is written as its number.
SIGHTLINE_API Result<std::string> format_csv(const BoxTable& table);

/// Replaces the file with format_csv's text, whole or not at all. Its folder must exist.
SIGHTLINE_API Status write_csv(const std::filesystem::path& path, const BoxTable& table);
SIGHTLINE_API Status write_csv(const std::filesystem::path& path, const Detections& detections,
                               const std::vector<std::string>& class_names);

}  // namespace sightline::io
