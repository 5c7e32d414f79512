// The part of a Pipeline that proposes boxes: from tensors, from a cloud, or from the caller's own.
//
// Units and axes are those of boxes.hpp. To plug in a head of your own, implement Head and set
// HeadConfig::make.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sightline/boxes.hpp"
#include "sightline/context.hpp"
#include "sightline/detections.hpp"
#include "sightline/export.hpp"
#include "sightline/head_tensors.hpp"
#include "sightline/points.hpp"
#include "sightline/scan_part.hpp"
#include "sightline/status.hpp"

namespace sightline {

struct PipelineConfig;

/// The extra in which a head that rescores its boxes keeps the score that the filter judged.
inline constexpr std::string_view kRawScore = "raw_score";

enum class HeadInput {
  kBoxes,    ///< Ready-made ones.
  kCloud,    ///< Preprocessed points.
  kTensors,  ///< A network's output.
};

/// All that the rest of a Pipeline knows of its head.
struct HeadSpec {
  HeadInput input = HeadInput::kBoxes;
  /// What it reads, with HeadInput::kTensors.
  std::vector<TensorSpec> tensors = {};
  /// The float32 extras that it gives each box.
  std::vector<std::string> extras = {};
  /// The labels of each task, for NMS by task. Empty if it has no tasks.
  std::vector<std::vector<std::int32_t>> tasks = {};
  /// Whether it applies the config's CandidateFilter itself, so as to decode only what passes.
  bool filters = false;
  /// The labels that it can give; empty for any.
  std::vector<std::int32_t> labels = {};

  /// How many boxes it lets through, of each task or of all. Ready-made boxes are held to this too.
  std::optional<std::int64_t> top_k = std::nullopt;
  bool top_k_per_task = false;
  /// It gives a box once for each class, in adjacent rows that take one place of `top_k`.
  bool multi_label = false;
  /// It fills the report's `point_ground` and `point_clusters`, for each of HeadFrame::points.
  bool labels_points = false;

  SIGHTLINE_API std::vector<std::string> tensor_names() const;
};

/// One frame for a head. Only what its HeadSpec::input names is set.
struct HeadFrame {
  const CandidatesView* boxes = nullptr;
  /// On the host, in the model's frame. Points that are not finite are to be passed over.
  const PointsView* points = nullptr;
  const HeadTensors* tensors = nullptr;
  /// Which frame of the tensors' batch. Unset if they must hold only one.
  std::optional<std::int64_t> index = std::nullopt;
  /// With `points`: which sensor took which. Unset if all are one scan from the origin.
  const std::vector<ScanPart>* parts = nullptr;
};

/// One thread at a time calls a head. Its functions may throw std::bad_alloc.
class SIGHTLINE_API Head {
 public:
  virtual ~Head() = default;

  virtual const HeadSpec& spec() const = 0;
  /// The most boxes that it proposes, for a cloud of up to `points` points if it reads one.
  virtual std::int64_t max_candidates(std::int64_t points) const = 0;
  /// How many frames the tensors hold. It checks them as run() does.
  virtual Result<std::int64_t> batch_size(const HeadTensors& /*tensors*/) const {
    return std::int64_t{1};
  }

  /// Comes before the first frame. After it, a frame of that size should allocate nothing.
  virtual Status reserve(std::int64_t /*points*/, std::int64_t /*candidates*/, Growth /*growth*/) {
    return {};
  }

  /// Replaces the rows of `table`, whose extras are those of the spec, and gives each a label. Adds
  /// what it leaves out to the report's drop counts, and such boxes to its candidate count too.
  virtual Status run(const HeadFrame& frame, Candidates& table, FrameReport& report) = 0;
};

/// Checks a head's settings and makes it. Validating a config calls it too, so it should leave
/// large allocations to Head::reserve.
using HeadMaker =
    std::function<Result<std::unique_ptr<Head>>(const PipelineConfig&, const Context&)>;

/// The config's head on its own. It checks only the settings that the head reads.
SIGHTLINE_API Result<std::unique_ptr<Head>> make_head(const PipelineConfig& config,
                                                      const Context& context = {});
/// What that head reads and gives.
SIGHTLINE_API Result<HeadSpec> head_spec(const PipelineConfig& config);

}  // namespace sightline
