#include "test/soak/driver.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "test/soak/heap.hpp"

namespace sightline::soak {

Tally& Tally::operator+=(const Tally& other) {
  for (int flavour = 0; flavour < kFlavours; ++flavour) frames[flavour] += other.frames[flavour];
  detections += other.detections;
  refused += other.refused;
  warm += other.warm;
  warm_that_allocated += other.warm_that_allocated;
  wrong += other.wrong;
  changes += other.changes;
  changes_with_effect += other.changes_with_effect;
  return *this;
}

Driver::Driver(int number, const std::vector<Workload>& workloads, const Context& shared,
               Fault fault, std::uint64_t seed)
    : random_(seed + number) {
  const Context own = context_with(1 + number % 2);
  for (const Workload& workload : workloads) {
    for (int variant = 0; variant < kPipelinesPerWorkload; ++variant) {
      PipelineConfig config = workload.config;
      config.runtime.strategy = variant / 2 == 0 ? Strategy::kGrid : Strategy::kMask;
      config.capacity.growth = variant % 2 == 0 ? Growth::kFixed : Growth::kGrow;
      const bool shares = (variant + number) % 2 == 0;
      Pipeline pipeline = required(make_pipeline(config, shares ? shared : own, fault));
      Detections detections = warm_detections(pipeline);
      lanes_.push_back({&workload, std::move(pipeline), std::move(detections),
                        std::vector<bool>(workload.deck.size())});
    }
  }
}

void Driver::play_every_frame() {
  for (Lane& lane : lanes_) {
    const std::size_t count = lane.has_seen.size();
    const std::size_t start = random_() % count;
    for (std::size_t step = 0; step < count; ++step) play(lane, (start + step) % count);
  }
}

void Driver::play_at_random(std::int64_t frames) {
  for (; frames > 0; --frames) {
    Lane& lane = lanes_[random_() % lanes_.size()];
    play(lane, random_() % lane.has_seen.size());
  }
}

void Driver::play_with_changes() {
  for (Lane& lane : lanes_) {
    const Workload& workload = *lane.workload;
    change(lane, workload.changed);
    play(lane, 0, workload.first_if_changed);
    tally_.changes_with_effect +=
        static_cast<int>(!matches({}, lane.detections, workload.deck.front().if_fixed));
    change(lane, workload.config);
    const std::size_t frame = random_() % workload.deck.size();
    play(lane, workload.deck[frame].flavour == Flavour::kOversized ? 0 : frame);
  }
}

void Driver::change(Lane& lane, const LiveSettings& settings) {
  ++tally_.changes;
  const Status status = lane.pipeline.set(settings);
  if (!status.ok()) throw std::runtime_error(status.message());
}

void Driver::play(Lane& lane, std::size_t frame) {
  play(lane, frame, lane.workload->deck[frame].alone(lane.pipeline.config().capacity.growth));
}

void Driver::play(Lane& lane, std::size_t frame, const Outcome& alone) {
  const Sample& sample = lane.workload->deck[frame];
  const std::int64_t allocations = thread_allocations();
  const Status status = sample.run(lane.pipeline, lane.detections);
  const bool allocated = thread_allocations() != allocations;

  ++tally_.frames[static_cast<int>(sample.flavour)];
  tally_.detections += lane.detections.size();
  if (!status.ok()) {
    ++tally_.refused;
  } else if (sample.flavour != Flavour::kOversized || lane.has_seen[frame]) {
    ++tally_.warm;
    if (allocated && ++tally_.warm_that_allocated <= 3) complain(lane, frame, "allocates");
  }
  lane.has_seen[frame] = true;
  if (!matches(status, lane.detections, alone) && ++tally_.wrong <= 3) {
    complain(lane, frame, "differs from its result alone");
  }
}

void Driver::complain(const Lane& lane, std::size_t frame, const char* fault) {
  const PipelineConfig& config = lane.pipeline.config();
  fmt::print(stderr, "{} ({}, {} capacity, {} threads): frame {} {}\n", lane.workload->name,
             to_string(config.runtime.strategy),
             config.capacity.growth == Growth::kFixed ? "fixed" : "growing",
             lane.pipeline.context().threads(), frame, fault);
}

}  // namespace sightline::soak
