// Fills the unknown cells of a map smoothly from the known ones.
#pragma once

#include <vector>

namespace sightline {

/// Averages the known cells into ever coarser maps, then interpolates back down into the holes, so
/// that a hole of any size costs the same and takes its values from its rim.
class HoleFiller {
 public:
  /// May throw std::bad_alloc.
  HoleFiller(int rows, int columns);

  /// Makes every cell unknown.
  void clear();
  void set(int cell, float value) { levels_[0].cells[cell] = {value, 1}; }
  /// Writes all cells, row by row; zeros if none is known.
  void fill(float* map);

 private:
  struct Cell {
    float value = 0;
    /// 1 if the value is known, else 0.
    float known = 0;
  };
  struct Level {
    int rows;
    int columns;
    std::vector<Cell> cells;
  };
  static void average(const Level& fine, Level& coarse);
  void interpolate(const Level& coarse, Level& fine);

  std::vector<Level> levels_;
  std::vector<float> blended_row_;
};

}  // namespace sightline
