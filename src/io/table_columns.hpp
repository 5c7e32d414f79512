// The columns of a box table, and finding them in a CSV's header.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/io/box_table.hpp"
#include "sightline/status.hpp"

namespace sightline::io {

/// In the order in which they are written: a box's fields first, the extras last.
inline constexpr std::array<std::string_view, 20> kColumnNames{
    "x",  "y",     "z",     "dx",    "dy",     "dz",     "yaw",    "score",   "label",  "vx",
    "vy", "var_x", "var_y", "var_z", "var_dx", "var_dy", "var_dz", "var_yaw", "var_vx", "var_vy"};
inline constexpr int kColumnCount = kColumnNames.size();
inline constexpr int kScoreColumn = kBoxFields;
inline constexpr int kLabelColumn = kScoreColumn + 1;
inline constexpr int kFirstExtraColumn = kLabelColumn + 1;

/// A row's values by column; the label's place is unused.
using RowValues = std::array<float, kColumnCount>;

/// Adds the row's box and score.
void append_row(const RowValues& values, Candidates& candidates);
/// Whether this value of a column counts towards BoxTable::centre_rounding.
inline bool is_far_coordinate(int column, float value) {
  return column < 3 && std::abs(value) > 100'000 && std::isfinite(value);
}
/// Records that the file's coordinate `exact` became `rounded`.
void record_rounding(double exact, float rounded, BoxTable& table);
/// The label that a number stands for, if it is whole and fits.
std::optional<std::int32_t> as_label(double value);
/// The label's name, or its number if it has none.
std::string class_name(const std::vector<std::string>& names, std::int32_t label);

struct CsvHeader {
  char separator = ',';
  /// Where each of kColumnNames is in a row.
  std::array<std::optional<std::size_t>, kColumnCount> positions;
  /// The cells of a row, up to the last that has a name.
  std::size_t width = 0;
  std::vector<std::string> ignored;
  std::int64_t line = 0;
  /// The text after the header.
  std::string_view body;
};

/// Finds the header below any title rows. Its columns tell which separator the file uses.
Result<CsvHeader> find_header(std::string_view text, const BoxTableOptions& options);

}  // namespace sightline::io
