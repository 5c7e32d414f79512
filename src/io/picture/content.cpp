#include "io/picture/content.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/box_motion.hpp"
#include "core/errors.hpp"
#include "io/boxes/sequence_table.hpp"
#include "kernels/common/point_screen.hpp"
#include "sightline/conversions.hpp"

namespace sightline::io {
namespace {

/// The view holds all but this share of the points on each side.
constexpr double kPointsLeftOut = 0.005;
/// Anything this near the middle of the data is no outlier, in metres.
constexpr double kSensorReach = 250;
constexpr double kLargestBoxRadius = 15;
constexpr double kSmallestHalfView = 8;

/// The view's arithmetic has room for float32's range. False for NaN.
bool is_drawable(double x, double y, double z) {
  constexpr double kMost = std::numeric_limits<float>::max();
  return std::abs(x) <= kMost && std::abs(y) <= kMost && std::abs(z) <= kMost;
}

/// In float64, which map coordinates need.
Result<std::vector<Dot>> finite_dots(const PointsView& points, const Pose& model_from_sensor) {
  SIGHTLINE_TRY(prefixed("picture", validate(points)));
  SIGHTLINE_TRY(prefixed("picture: model_from_sensor", validate(model_from_sensor)));
  const BoxMotion motion = BoxMotion::of(model_from_sensor);
  std::vector<Dot> dots;
  dots.reserve(points.count);
  for (std::int64_t point = 0; point < points.count; ++point) {
    const auto value = [&](int axis) { return point_value<double>(points, point, axis); };
    const auto [x, y, z] = motion.moved({value(0), value(1), value(2)});
    if (is_drawable(x, y, z)) dots.push_back({x, y, z});
  }
  return dots;
}

Status gather_boxes(const Candidates& candidates, const std::vector<std::int64_t>& mistakes,
                    std::vector<ScoredBox>& boxes) {
  const auto count = static_cast<std::size_t>(candidates.size());
  const bool labelled = !candidates.labels.empty();
  if (candidates.scores.size() != count || (labelled && candidates.labels.size() != count)) {
    return invalid_argument("picture: {} boxes have {} scores and {} labels, expected one each",
                            count, candidates.scores.size(), candidates.labels.size());
  }
  std::vector<bool> is_mistake(count);
  for (const std::int64_t row : mistakes) {
    if (row < 0 || row >= candidates.size()) {
      return invalid_argument("picture: a mistake is row {}, expected one of {} boxes", row, count);
    }
    is_mistake[row] = true;
  }
  const auto [x, y, z] = candidates.frame.origin;
  if (!is_drawable(x, y, z)) return {};
  const Extra* ids = column_named(candidates, kTrackColumn);
  for (std::int64_t i = 0; i < candidates.size(); ++i) {
    const Box box = candidates.boxes[i];
    const bool finite = std::isfinite(double{box.x} + box.y + box.dx + box.dy + box.yaw);
    if (!finite || box.dx < 0 || box.dy < 0 || std::isnan(candidates.scores[i])) continue;
    boxes.push_back({box,
                     candidates.scores[i],
                     labelled ? candidates.labels[i] : 0,
                     {x, y, z},
                     i,
                     is_mistake[i]});
    if (ids != nullptr && i < ids->size()) boxes.back().track_id = cell_text(*ids, i);
  }
  std::stable_sort(boxes.begin(), boxes.end(),
                   [](const ScoredBox& a, const ScoredBox& b) { return a.score > b.score; });
  boxes.resize(std::min<std::size_t>(boxes.size(), kMaxDrawnBoxes));
  return {};
}

/// Of `value(item)` over the items, of which there must be some.
template <class Item, class Value>
double quantile(const std::vector<Item>& items, double share, Value value) {
  std::vector<double> values(items.size());
  std::transform(items.begin(), items.end(), values.begin(), value);
  const auto nth = values.begin() + std::lround(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), nth, values.end());
  return *nth;
}

/// Enough of the dots, evenly taken, to judge where they lie.
std::vector<Dot> sample_of(const std::vector<Dot>& dots) {
  const std::size_t step = (dots.size() / 20'000) | 1U;  // Odd, to meet all beams of a lidar.
  std::vector<Dot> sample;
  for (std::size_t i = 0; i < dots.size(); i += step) sample.push_back(dots[i]);
  return sample;
}

Point quantile_point(const std::vector<Dot>& dots, double share) {
  return {quantile(dots, share, [](const Dot& dot) { return dot.x; }),
          quantile(dots, share, [](const Dot& dot) { return dot.y; })};
}

/// What lies outside is an outlier.
Rect fence_around(const std::vector<Dot>& dots) {
  const Point middle = quantile_point(dots, 0.5);
  const double spread = quantile(dots, 0.6, [&](const Dot& dot) {
    return (Point{dot.x, dot.y} - middle).length();
  });
  return Rect{middle, middle}.grown(std::max(kSensorReach, 8 * spread));
}

std::optional<Rect> drawable_range(const Scene& scene) {
  if (!scene.range) return std::nullopt;
  const std::array<float, 6>& limits = *scene.range;
  const Rect range{{limits[0], limits[1]}, {limits[3], limits[4]}};
  const bool has_area = range.size().x > 0 && range.size().y > 0;
  return has_area && std::isfinite(range.size().length()) ? std::optional(range) : std::nullopt;
}

Rect extent_of(const Content& content) {
  if (content.range) return *content.range;
  std::vector<ScoredBox> shown = content.boxes;
  shown.insert(shown.end(), content.labelled.begin(), content.labelled.end());
  const std::vector<ScoredBox>& boxes = shown.empty() ? content.suppressed : shown;
  std::vector<Dot> dots = sample_of(content.dots);
  if (content.dots.empty()) {
    for (const ScoredBox& item : boxes) dots.push_back({item.centre().x, item.centre().y, 0});
  }
  if (dots.empty()) return Rect{}.grown(25);

  const Rect fence = fence_around(dots);
  const auto outside = [&](const Dot& dot) { return !fence.contains(Point{dot.x, dot.y}); };
  dots.erase(std::remove_if(dots.begin(), dots.end(), outside), dots.end());
  Rect extent{quantile_point(dots, kPointsLeftOut), quantile_point(dots, 1 - kPointsLeftOut)};
  for (const ScoredBox& item : shown) {
    const Point centre = item.centre();
    if (!fence.contains(centre)) continue;
    const double radius = std::min(Point{item.box.dx, item.box.dy}.length() / 2, kLargestBoxRadius);
    extent = extent.with(centre - Point{radius, radius}).with(centre + Point{radius, radius});
  }
  const double sensor_slack = std::max(30.0, extent.size().length() / 2);
  return extent.grown(sensor_slack).contains(Point{}) ? extent.with({}) : extent;
}

}  // namespace

std::string score_text(float score) {
  return std::abs(score) < 100 ? fmt::format("{:.2f}", score) : fmt::format("{:.4g}", score);
}

std::string labelled_text(const Scene& scene, const ScoredBox& item) {
  const bool is_named = static_cast<std::size_t>(item.row) < scene.labelled_names.size();
  const std::string name = is_named ? scene.labelled_names[item.row] : "";
  return item.is_mistake ? (name.empty() ? "missed" : "missed " + name) : name;
}

Result<Content> gather_content(const Scene& scene) {
  Result<std::vector<Dot>> dots = finite_dots(scene.points, scene.model_from_sensor);
  SIGHTLINE_TRY(dots.status());
  Content content;
  content.range = drawable_range(scene);
  const SceneMistakes mistakes = scene.mistakes.value_or(SceneMistakes());
  SIGHTLINE_TRY(gather_boxes(scene.boxes, mistakes.false_boxes, content.boxes));
  SIGHTLINE_TRY(gather_boxes(scene.suppressed, {}, content.suppressed));
  Candidates labelled{scene.labelled, std::vector<float>(scene.labelled.size()), {}};
  labelled.frame.origin = scene.labelled_origin;
  SIGHTLINE_TRY(gather_boxes(labelled, mistakes.missed_labels, content.labelled));
  for (const Trail& trail : scene.trails) {
    Trail drawn{trail.label, {}, trail.height};
    for (const auto& point : trail.points) {
      if (is_drawable(point[0], point[1], 0)) drawn.points.push_back(point);
    }
    if (drawn.points.size() > 1) content.trails.push_back(std::move(drawn));
  }
  content.dots = *std::move(dots);
  if (content.dots.empty()) return content;

  // The scale is kept short enough that a car differs from the road, whatever else is in view.
  const std::vector<Dot> sample = sample_of(content.dots);
  const auto height_at = [&](double share) {
    return quantile(sample, share, [](const Dot& dot) { return dot.z; });
  };
  const double spread = std::max(4.0, 2 * (height_at(0.75) - height_at(0.25)));
  content.low = std::max(height_at(0.03), height_at(0.25) - spread);
  const double high = std::min(height_at(0.99), height_at(0.75) + spread);
  content.high = std::max(high, content.low + 1 + std::abs(content.low) * 1e-6);
  return content;
}

View fit_view(const Content& content, Point plot_size) {
  constexpr double kMargin = 1.08;
  const Rect extent = extent_of(content);
  // Far from the origin, a view must still span many steps of a float32.
  const double least = 2 * std::max(kSmallestHalfView, extent.centre().length() * 1e-6);
  const double scale = std::min(plot_size.x / std::max(extent.size().x * kMargin, least),
                                plot_size.y / std::max(extent.size().y * kMargin, least));
  return {Rect::around(extent.centre(), plot_size * (0.5 / scale)), scale};
}

std::vector<double> round_values(double low, double high, double least_gap) {
  const double power = std::pow(10.0, std::floor(std::log10(least_gap)));
  double step = 10 * power;
  for (const double factor : {5.0, 2.0, 1.0}) {
    if (factor * power >= least_gap) step = factor * power;
  }
  std::vector<double> values;
  for (std::int64_t i = std::llround(std::ceil(low / step)); static_cast<double>(i) * step <= high;
       ++i) {
    values.push_back(static_cast<double>(i) * step);
  }
  return values;
}

std::string tick_text(double value) {
  return fmt::format("{}{:.9g}", value < 0 ? "−" : "", std::abs(value));
}

}  // namespace sightline::io
