// Changing the head and the steps of a Pipeline between frames.
#include <algorithm>
#include <utility>

#include "core/settings.hpp"
#include "pipeline/pipeline_impl.hpp"
#include "pipeline/undo.hpp"
#include "steps/remembering_step.hpp"

namespace sightline {
namespace {

/// The stages before the head, and the network, were made for that input.
Status check_same_input(const HeadSpec& before, const HeadSpec& after) {
  const auto is_same = [](const TensorSpec& a, const TensorSpec& b) {
    return a.name == b.name && a.shape == b.shape;
  };
  if (before.input == after.input && before.labels_points == after.labels_points &&
      std::equal(before.tensors.begin(), before.tensors.end(), after.tensors.begin(),
                 after.tensors.end(), is_same)) {
    return {};
  }
  return bad_setting("head", "changed to read another input", "that only in a new Pipeline");
}

}  // namespace

Status Pipeline::Impl::set(const LiveSettings& settings) {
  SIGHTLINE_TRY(check_none_enqueued());
  if (has_captured_) {
    return invalid_argument(
        "pipeline: a CUDA graph holds the present settings, expected changes only before a "
        "capture");
  }
  if (settings.head.type != config.head.type) {
    return prefixed("pipeline", bad_setting("head.type", to_string(settings.head.type),
                                            "{}, or a new Pipeline", to_string(config.head.type)));
  }
  LiveSettings& present = config;
  LiveSettings earlier_settings = std::exchange(present, LiveSettings(settings));
  LiveStages earlier = std::exchange(live_, {});
  return run_or_undo([&] { return prefixed("pipeline", replace_live_stages(earlier)); },
                     [&] {
                       present = std::move(earlier_settings);
                       live_ = std::move(earlier);
                     });
}

Status Pipeline::Impl::replace_live_stages(const LiveStages& earlier) {
  PipelineConfig without_own_steps = config;
  without_own_steps.steps.clear();
  Result<Detector> detector = make_detector(without_own_steps, context);
  SIGHTLINE_TRY(detector.status());
  SIGHTLINE_TRY(check_same_input(earlier.own.head->spec(), detector->head->spec()));

  const auto own_steps = earlier.steps.end() - static_cast<std::ptrdiff_t>(config.steps.size());
  for (const auto& step : detector->steps) {
    auto* const heir = dynamic_cast<RememberingStep*>(step.get());
    for (auto old = earlier.steps.begin(); heir != nullptr && old != own_steps; ++old) {
      heir->take_over(**old);
    }
  }
  detector->steps.insert(detector->steps.end(), own_steps, earlier.steps.end());
  SIGHTLINE_TRY(install_live_stages(*std::move(detector)));

  // The room that frames have grown stays.
  CapacityConfig room = *reserved_;
  if (room.growth == Growth::kGrow) {
    room.candidates = std::max(most_candidates(room), earlier.capacity.count());
  }
  SIGHTLINE_TRY(reserve_heads(room));
  SIGHTLINE_TRY(
      live_.capacity.reserve(most_candidates(room), room.growth,
                             [this](std::int64_t count) { return reserve_steps(count); }));
  make_room_for_extras(earlier.ready_made.candidates);
  return {};
}

/// Steps make room for the caller's columns when they first meet them, so they meet them here, in a
/// frame without rows. It is never committed, and so leaves no trace, whether or not it fails.
void Pipeline::Impl::make_room_for_extras(const Candidates& earlier_boxes) {
  if (earlier_boxes.extras.empty()) return;
  Candidates& table = live_.ready_made.candidates;
  table.select(earlier_boxes, {});
  table.reserve(live_.capacity.count());
  table_.start(table, /*filtered=*/false);
  FrameReport unread;
  const std::size_t built_in = live_.steps.size() - config.steps.size();
  for (std::size_t step = 0; step < built_in; ++step) {
    if (!live_.steps[step]->run(table_, unread).ok()) break;
  }
  table.clear();
}

}  // namespace sightline
