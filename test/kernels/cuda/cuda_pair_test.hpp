// What the tests of the mask, IoU and NMS share.
#pragma once

#include <cmath>
#include <tuple>

#include "sightline/nms.hpp"
#include "test/kernels/cuda/cuda_test.hpp"
#include "test/support/nms_checks.hpp"
#include "test/support/scenes.hpp"

namespace sightline::test {

class CudaPairTest : public CudaTest {
 protected:
  using CudaTest::on_device;

  BoxesView on_device(const BoxesView& boxes) {
    return value_of(BoxesView::from_tensor(
        on_device(ConstTensorView(boxes.data, boxes.type, {kBoxFields, boxes.count},
                                  {boxes.field_stride, boxes.box_stride}))));
  }

  CandidatesView on_device(const CandidatesView& host) {
    return {on_device(host.boxes), on_device(host.scores),
            host.has_labels() ? on_device(host.labels) : ConstTensorView()};
  }
};

inline std::vector<NmsOptions> every_metric() {
  NmsOptions wrapped = nms_options(Metric::kOnSight, 0.4);
  wrapped.on_sight.wrap_heading = true;
  wrapped.on_sight.sector_width = 0;
  wrapped.on_sight.sensor_x = 3;
  return {nms_options(Metric::kIouBev, 0),
          nms_options(Metric::kIouBev, 0.7),
          nms_options(Metric::kIou3d, 0.25),
          nms_options(Metric::kIouAligned, 0.5),
          nms_options(Metric::kCircle, 1),
          nms_options(Metric::kOnSight, 0.5),
          wrapped};
}

/// A detector's boxes, among which are duplicates, tied and NaN scores, and each field with each
/// extreme value. There are at least 150.
inline Candidates flawed_scene(int count) {
  Candidates scene = detector_scene(count, count / 12, 40, count);
  int index = 0;
  for (const float value : {NAN, INFINITY, -INFINITY, -1.0F, 0.0F, 1e-30F, 3e38F}) {
    for (int field = 0; field < kBoxFields; ++field) {
      scene.boxes.field(static_cast<BoxField>(field))[index++] = value;
    }
    scene.scores[index++] = value;
  }
  for (; index < 150; index += 3) {
    scene.boxes.set(index, scene.boxes[index + 1]);
    scene.scores[index] = scene.scores[index + 1] = scene.scores[index + 2] =
        index % 2 ? -0.0F : 0.5F;
  }
  return scene;
}

/// [N, 7], last box first.
inline BoxesView as_reversed_float16(const Boxes& boxes, std::vector<Float16>& memory) {
  for (std::int64_t index = 0; index < boxes.size(); ++index) {
    for (int field = 0; field < kBoxFields; ++field) {
      memory.push_back(to_float16(boxes.field(static_cast<BoxField>(field))[index]));
    }
  }
  return {
      &memory[memory.size() - kBoxFields], DataType::kFloat16, boxes.size(), 1, -kBoxFields, {}};
}

inline auto all_of(const NmsResult& result) {
  return std::tuple(result.invalid, result.beyond_top_k, result.beyond_max_keep, result.suppressed,
                    result.kept, result.suppressed_by);
}

}  // namespace sightline::test
