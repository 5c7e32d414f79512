// The library's results as C structs, which view them.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "sightline/detections.hpp"
#include "sightline/network.hpp"
#include "sightline/sightline.h"

namespace sightline::c {

/// What it shows lasts until its next call, while the source is unchanged. Showing allocates
/// nothing, so a frame that has changed sweeps and tracks cannot fail afterwards.
class Results {
 public:
  explicit Results(std::vector<std::string> classes);
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;

  /// Makes room for so many columns of the caller or the head, and for those that the steps add.
  void reserve_columns(std::size_t count);

  const sightline_detections* show(const Detections& detections);
  const sightline_prepared* show(const PreparedFrame& frame);

 private:
  void show(const DropCounts& dropped);
  const sightline_cloud* show(const PointsView& points);

  std::vector<std::string> classes_;
  std::vector<const char*> class_names_;
  std::vector<sightline_column> columns_;
  std::array<sightline_drop, kDropCauses.size()> drops_{};
  sightline_boxes boxes_{};
  sightline_detections detections_{};

  std::array<sightline_field, kMaxPointFields> fields_{};
  sightline_cloud points_{};
  std::array<sightline_tensor, 4> tensors_{};
  sightline_prepared prepared_{};
};

}  // namespace sightline::c
