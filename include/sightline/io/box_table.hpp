// Reading and writing tables of boxes. docs/file-formats.md describes the formats.
//
// Units and axes are those of boxes.hpp. Boxes stay in the file's frame. Any threads may call the
// functions at once, as long as none writes a file that another uses.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/detections.hpp"
#include "sightline/export.hpp"
#include "sightline/io/messages.hpp"
#include "sightline/nms.hpp"
#include "sightline/status.hpp"

namespace sightline::io {

/// A larger file is refused before it is read.
inline constexpr std::int64_t kMaxTableBytes = std::int64_t{256} << 20;
inline constexpr std::int64_t kMaxTableRows = 2'000'000;
inline constexpr std::int64_t kMaxTableColumns = 1024;
/// Of the columns that are not known, together.
inline constexpr std::int64_t kMaxOtherCells = 64'000'000;

struct BoxTableOptions {
  /// If false, a table without a score column, such as labelled boxes, gives each box a score of 1.
  /// A .txt file always does, unless it has an unknown column that could be the score.
  bool require_scores = true;
};

/// What a BoxTable owns.
struct BoxTableContent {
  /// In the file's order, invalid boxes too. Its labels are empty if the file has none, and its
  /// frame has a JSON file's stamp and pose. Map coordinates count from the frame's origin: see
  /// origin.hpp. Every writer adds it back.
  ///
  /// Its extras are first "vx", "vy" and variances such as "var_x", as float32. The file's other
  /// columns follow under their own names, each as the first of int64, float64 and text that
  /// changes none of its values.
  Candidates candidates;
  /// Label i is named class_names[i]. A file's names are numbered by first appearance, and those
  /// that differ only in letter case or outer spaces are one class, spelled as it is first. Empty
  /// if the file's labels are numbers, which are then kept as they are.
  std::vector<std::string> class_names;
  /// False if the scores were filled in; see BoxTableOptions::require_scores.
  bool has_scores = true;
  /// The keys of a JSON file's boxes that hold arrays or objects, which were not read.
  std::vector<std::string> ignored_columns = {};
  /// The most that rounding to float32 moved a centre along one axis, in metres. It is above a
  /// millimetre only for boxes that lie tens of kilometres from the others.
  double centre_rounding = 0;
  /// A JSON file's coordinate frame. Empty if unknown.
  std::string frame_id = {};
  /// True if the labels are a CSV's numbers, where the class named "2" and index 2 look the same.
  bool numbers_may_be_names = false;
};

/// A table of boxes, and what its file says about them.
struct BoxTable : BoxTableContent {
  /// The very same vector as `candidates.extras`.
  std::vector<Extra>& extras = candidates.extras;

  BoxTable() : BoxTableContent{} {}
  BoxTable(Candidates boxes, std::vector<std::string> names)
      : BoxTableContent{std::move(boxes), std::move(names)} {}
  // A copy's `extras` are its own.
  BoxTable(const BoxTable& other) : BoxTableContent(other) {}
  BoxTable(BoxTable&& other) noexcept : BoxTableContent(std::move(other)) {}
  BoxTable& operator=(BoxTable other) noexcept {
    BoxTableContent::operator=(std::move(other));
    return *this;
  }
  ~BoxTable() = default;

  std::int64_t size() const { return candidates.size(); }
};

/// Reads a .csv file with named columns, a .txt file with a box on each line, a .json file of
/// write_json or mmdetection3d, or an .npy array whose rows are x, y, z, dx, dy, dz, yaw, score and
/// perhaps a label. A failure's message starts with the path, and the line in a text.
SIGHTLINE_API Result<BoxTable> read_box_table(const std::filesystem::path& path,
                                              const BoxTableOptions& options = {});

/// Which reader takes a text file's boxes: read_box_table, or one of kitti.hpp.
enum class TextBoxes { kNone, kTable, kKittiObjects, kKittiTracks };

/// Goes by the first 64 KiB, so the reader may still refuse the file. A .csv needs a header with
/// the names of a box's columns, and an empty .txt is a table. Points, poses, other extensions and
/// unreadable files give kNone. Throws std::bad_alloc if memory runs out.
SIGHTLINE_API TextBoxes boxes_in_text(const std::filesystem::path& path);

/// What reading the table lost: keys, or the precision of a stray box. Throws std::bad_alloc
/// if memory runs out.
SIGHTLINE_API std::vector<Note> reading_notes(const BoxTable& table);

/// The given rows, in the given order: with NmsResult::kept, the boxes that NMS keeps.
SIGHTLINE_API Result<BoxTable> select_rows(const BoxTable& table,
                                           const std::vector<std::int64_t>& rows);

/// Adds a frame's rows to the table of a sequence, whose int64 extra "frame" gets `number`. Classes
/// are joined by name. Fails if both have rows and their columns differ, and then changes nothing.
SIGHTLINE_API Status append_frame(BoxTable frame, std::int64_t number, BoxTable& sequence);

/// As nms(). If the table has whole numbers in a column "frame", each frame is taken alone, and the
/// frames follow one another in the result. Labels are read only `by_label`.
SIGHTLINE_API Result<NmsResult> nms_by_frame(const Candidates& table, bool by_label,
                                             const NmsOptions& options,
                                             const Context& context = {});

/// The columns x,y,z,dx,dy,dz,yaw,score,label and then the extras; no label column if the boxes
/// have no labels. Numbers are the shortest text that reads back as the same value, under any
/// locale. A label without a name is written as its number. An extra whose name would read back as
/// another column's gets a number, as in "heading.1". Yaws that look like degrees are headed
/// "yaw (rad)". A CSV holds no stamp and no pose.
SIGHTLINE_API Result<std::string> format_csv(const Candidates& table,
                                             const std::vector<std::string>& class_names);
inline Result<std::string> format_csv(const BoxTable& table) {
  return format_csv(table.candidates, table.class_names);
}

/// Replaces the file with format_csv's text, whole or not at all. Its folder must exist.
SIGHTLINE_API Status write_csv(const std::filesystem::path& path, const Candidates& table,
                               const std::vector<std::string>& class_names);
inline Status write_csv(const std::filesystem::path& path, const BoxTable& table) {
  return write_csv(path, table.candidates, table.class_names);
}

}  // namespace sightline::io
