// The height of the ground in each occupied cell.
#pragma once

#include <cstdint>
#include <vector>

#include "bev/ground_estimator.hpp"
#include "bev/occupied_cells.hpp"
#include "core/scratch.hpp"

namespace sightline::obstacles {

/// The estimator gives each square the height of its lowest point. Where that is a reflection, or a
/// kerb, a slope and noise add up, the rest of the square would seem to stand on it. So the ground
/// also spreads over cells that are level with it. Any call may throw std::bad_alloc.
class CellGround {
 public:
  CellGround(const BevOptions& options, const BevGrid& grid);
  void reserve(std::int64_t cells);

  /// A z for each of the cells, valid until the next call.
  const float* run(const OccupiedCells& cells);

 private:
  enum class State : std::uint8_t {
    kBare,
    kDoubtful,  ///< It is low, and bare if it is level with a bare cell.
    kSettled,   ///< It stands, or else is too rough for the ground to spread on from it.
  };

  void judge_by_squares(const OccupiedCells& cells);
  bool lies_between_level_squares(int row, int column, float top) const;
  void spread(const OccupiedCells& cells);

  float clearance_;
  GroundEstimator estimator_;
  std::vector<float> squares_;
  /// For a row or column of the cells, that of the squares.
  std::vector<int> square_of_;
  Scratch<float> heights_;
  Scratch<State> states_;
  Scratch<std::int32_t> doubtful_;
  int doubtful_count_ = 0;
  Scratch<std::int32_t> pending_;
};

}  // namespace sightline::obstacles
