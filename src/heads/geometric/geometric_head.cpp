#include "sightline/geometric_head.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "core/capacity.hpp"
#include "core/point_access.hpp"
#include "core/point_positions.hpp"
#include "heads/geometric/box_proposer.hpp"
#include "heads/geometric/clustering.hpp"
#include "heads/geometric/l_shape.hpp"
#include "heads/geometric/row_splitter.hpp"
#include "heads/geometric/scoring.hpp"

namespace sightline {
namespace {

using geometric::greatest_extent;
using geometric::Proposal;

constexpr std::int64_t kMaxProposals = 4096;
// A row of objects is cut apart if it is at most this long, in metres.
constexpr float kLongestRow = 15;

// The lowest class of a tier is at least this share of the tallest.
constexpr float kTierRatio = 0.6F;

// Classes of about one height. Each tier is clustered without the cells that are too tall for it,
// which frees a car from the wall or tree that it stands against.
struct Tier {
  std::vector<ClassPrior> priors;
  float ceiling = 0;
  float longest_diagonal = 0;
  ClassPrior longest;
};

std::vector<Tier> make_tiers(std::vector<ClassPrior> priors) {
  std::stable_sort(priors.begin(), priors.end(), [](const ClassPrior& a, const ClassPrior& b) {
    return greatest_extent(a, 2) > greatest_extent(b, 2);
  });
  std::vector<Tier> tiers;
  for (const ClassPrior& prior : priors) {
    const float ceiling = greatest_extent(prior, 2);
    if (tiers.empty() || ceiling < kTierRatio * tiers.back().ceiling) tiers.emplace_back();
    Tier& tier = tiers.back();
    tier.priors.push_back(prior);
    tier.ceiling = std::max(tier.ceiling, ceiling);
    if (prior.size[0] > tier.longest.size[0]) tier.longest = prior;
    tier.longest_diagonal =
        std::max(tier.longest_diagonal,
                 geometric::length_of({greatest_extent(prior, 0), greatest_extent(prior, 1)}));
  }
  return tiers;
}

// Things well below these classes' tops, such as kerbs and grass, would only tie objects together.
float least_top(const std::vector<ClassPrior>& priors) {
  const auto is_lower = [](const ClassPrior& a, const ClassPrior& b) {
    return a.size[2] < b.size[2];
  };
  const float height = std::min_element(priors.begin(), priors.end(), is_lower)->size[2];
  return std::max(0.3F * height, height - 1.1F);
}

// A total order, so that the result does not depend on the standard library's heap.
bool is_better(const Proposal& a, const Proposal& b) {
  const auto key = [](const Proposal& p) {
    return std::tuple(-p.score, p.label, p.box.x, p.box.y, p.box.z, p.box.dx, p.box.dy, p.box.yaw);
  };
  return key(a) < key(b);
}

// Moves the finite points to the front, and returns their number.
int keep_finite(float* x, float* y, float* z, int count) {
  int kept = 0;
  for (int i = 0; i < count; ++i) {
    if (!is_finite_point(x[i], y[i], z[i])) continue;
    x[kept] = x[i];
    y[kept] = y[i];
    z[kept++] = z[i];
  }
  return kept;
}

Status check_maps(const PointsView& points, const BevMaps& maps) {
  if (maps.ground.data == nullptr || maps.point_cells.shape.rank() != 1) {
    return failure(StatusCode::kNullPointer, "head: the maps are unset, expected a BevStage's");
  }
  if (maps.point_cells.shape[0] != points.count) {
    return invalid_argument("head: there are {} points, expected the {} that the maps were made of",
                            points.count, maps.point_cells.shape[0]);
  }
  return {};
}

Status check_parts(const PointsView& points, const std::vector<ScanPart>& parts) {
  std::int64_t left = points.count;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const auto& [count, sensor] = parts[index];
    if (count < 0 || count > left) {
      return invalid_argument("head: part {} has {} points, expected 0 to the {} that are left",
                              index, count, left);
    }
    if (!std::isfinite(sensor[0] + sensor[1] + sensor[2])) {
      return invalid_argument("head: the sensor of part {} is at {}, expected finite numbers",
                              index, bracketed(sensor));
    }
    left -= count;
  }
  return {};
}

}  // namespace

class GeometricHead::Impl {
 public:
  explicit Impl(const GeometricHeadOptions& options)
      : options_(options),
        tiers_(make_tiers(options.priors)),
        cells_(least_top(options.priors), tiers_.front().ceiling) {
    best_.reserve(kMaxProposals + 1);
  }

  const GeometricHeadOptions& options() const { return options_; }

  Status reserve(std::int64_t points, Growth growth) {
    return capacity_.reserve(points, growth, [&](std::int64_t room) { return allocate(room); });
  }

  Status run(const PointsView& points, const std::vector<ScanPart>& parts, const BevMaps& maps,
             Candidates& candidates) {
    candidates.clear();
    SIGHTLINE_TRY(check_host_points("head", points));
    SIGHTLINE_TRY(check_maps(points, maps));
    SIGHTLINE_TRY(check_parts(points, parts));
    const Result<BevGrid> grid = make_bev_grid(maps.options);
    SIGHTLINE_TRY(grid.status());
    SIGHTLINE_TRY(capacity_.admit(points.count, [&](std::int64_t room) { return allocate(room); }));

    whole_.front().count = points.count;
    read_points(points, parts.empty() ? whole_ : parts, maps, *grid);
    best_.clear();
    for (const Tier& tier : tiers_) propose(tier, grid->x.cell_size);
    std::sort_heap(best_.begin(), best_.end(), is_better);
    candidates.reserve(static_cast<std::int64_t>(best_.size()));
    for (const Proposal& proposal : best_) {
      candidates.push_back(proposal.box, proposal.score, proposal.label);
    }
    return {};
  }

 private:
  Status allocate(std::int64_t points) {
    cells_.reserve(points);
    clustering_.reserve(points);
    return {};
  }

  void read_points(const PointsView& points, const std::vector<ScanPart>& parts,
                   const BevMaps& maps, const BevGrid& grid) {
    const geometric::Viewpoints places(points, parts, maps, grid);
    views_.start(parts, places, points.count, maps.non_finite_points);
    cells_.begin(maps, grid);
    std::int64_t first = 0;
    for (const ScanPart& part : parts) {
      read_part(points, first, first + part.count, maps, views_.at(places.of(part)));
      first += part.count;
    }
    // A box needs rays that hit it, and only past sweeps may have any.
    read_part(points, first, points.count, maps, views_.begin());
    views_.finish();
    first = 0;
    for (const ScanPart& part : parts) {
      const geometric::View* const own = views_.at(places.of(part));
      for (geometric::View& view : views_) {
        if (&view != own) lend_points(points, first, first + part.count, view);
      }
      first += part.count;
    }
    cells_.finish(maps, geometric::Sight(views_, *views_.begin()).sensor());
  }

  void read_part(const PointsView& points, std::int64_t begin, std::int64_t end,
                 const BevMaps& maps, geometric::View* view) {
    constexpr int kBlock = geometric::RangeImage::kBlock;
    const auto* const point_cells = static_cast<const std::int32_t*>(maps.point_cells.data);
    for (std::int64_t first = begin; first < end; first += kBlock) {
      const auto count = static_cast<int>(std::min<std::int64_t>(kBlock, end - first));
      float xyz[3][kBlock];
      read_point_positions(points, first, count, xyz[0], xyz[1], xyz[2]);
      cells_.add(xyz[0], xyz[1], xyz[2], point_cells + first, count,
                 Lookahead(points, first + count, count));
      if (view == nullptr) continue;
      const int finite =
          maps.non_finite_points == 0 ? count : keep_finite(xyz[0], xyz[1], xyz[2], count);
      view->centre(xyz[0], xyz[1], xyz[2], finite);
      view->image.add(xyz[0], xyz[1], xyz[2], finite);
    }
  }

  // Space is not free if one sensor's ray slipped through where another saw a surface.
  void lend_points(const PointsView& points, std::int64_t begin, std::int64_t end,
                   geometric::View& view) {
    constexpr int kBlock = geometric::RangeImage::kBlock;
    for (std::int64_t first = begin; first < end; first += kBlock) {
      const auto count = static_cast<int>(std::min<std::int64_t>(kBlock, end - first));
      float xyz[3][kBlock];
      read_point_positions(points, first, count, xyz[0], xyz[1], xyz[2]);
      const int finite = keep_finite(xyz[0], xyz[1], xyz[2], count);
      view.centre(xyz[0], xyz[1], xyz[2], finite);
      view.image.borrow(xyz[0], xyz[1], xyz[2], finite);
    }
  }

  void propose(const Tier& tier, float cell_size) {
    // Each cluster is fitted in the frame of the sensor that sees it best.
    const auto fit_boxes = [&](geometric::StandingCell* members, int count) {
      const geometric::Sight sight(views_, views_.best_for(members[count / 2].position));
      const auto [x, y] = sight.sensor();
      for (int i = 0; i < count; ++i) {
        members[i].position = geometric::moved(members[i].position, {-x, -y});
      }
      fit_cluster(tier, sight, members, count, cell_size);
    };
    clustering_.begin(cells_.data(), cells_.size(), {least_top(tier.priors), tier.ceiling},
                      std::max(tier.longest_diagonal, kLongestRow) / cell_size);
    for (const float gap : options_.cluster_gaps) {
      clustering_.join(gap / cell_size);
      clustering_.for_each_new_cluster(options_.min_points, fit_boxes);
    }
  }

  void fit_cluster(const Tier& tier, const geometric::Sight& sight,
                   geometric::StandingCell* members, int count, float cell_size) {
    const geometric::BoxProposer proposer(cells_, sight);
    const geometric::Appearance rough(members, count);
    if (rough.points() < options_.min_points) return;
    const auto may_be = [&](const ClassPrior& prior) { return proposer.may_be(rough, prior); };
    const auto first_prior = std::find_if(tier.priors.begin(), tier.priors.end(), may_be);
    if (first_prior == tier.priors.end() && !may_be_row(rough, tier.longest)) return;

    const geometric::Appearance fitted = rough.turned(fit_l_shape(members, count), members, count);
    const geometric::Appearance facing =
        rough.turned(geometric::axes_facing(fitted.footprint().centre()), members, count);
    for (auto prior = first_prior; prior != tier.priors.end(); ++prior) {
      if (!may_be(*prior)) continue;
      Proposal proposal = proposer.propose(fitted, facing, *prior);
      proposal.box.x += sight.sensor()[0];
      proposal.box.y += sight.sensor()[1];
      if (proposal.score > 0) keep(proposal);
    }
    int first = split_abreast(members, count, fitted.footprint(), tier.longest);
    if (first == 0) first = split_row(members, count, fitted.footprint(), tier.longest, cell_size);
    if (first > 0) {
      fit_cluster(tier, sight, members, first, cell_size);
      fit_cluster(tier, sight, members + first, count - first, cell_size);
    }
  }

  void keep(const Proposal& proposal) {
    best_.push_back(proposal);
    std::push_heap(best_.begin(), best_.end(), is_better);
    if (static_cast<std::int64_t>(best_.size()) <= kMaxProposals) return;
    std::pop_heap(best_.begin(), best_.end(), is_better);
    best_.pop_back();
  }

  GeometricHeadOptions options_;
  std::vector<Tier> tiers_;
  Capacity capacity_{"head", "points", kMaxPoints};
  /// The one part of a cloud that comes without any.
  std::vector<ScanPart> whole_{ScanPart()};
  geometric::Views views_;
  geometric::StandingCells cells_;
  geometric::Clustering clustering_;
  /// A heap with the worst on top.
  std::vector<Proposal> best_;
};

Result<GeometricHead> GeometricHead::create(const GeometricHeadOptions& options,
                                            const Context& /*context*/) {
  return catch_out_of_memory([&]() -> Result<GeometricHead> {
    SIGHTLINE_TRY(validate(options));
    return GeometricHead(std::make_unique<Impl>(options));
  });
}

GeometricHead::GeometricHead(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
GeometricHead::GeometricHead(GeometricHead&& other) noexcept = default;
GeometricHead& GeometricHead::operator=(GeometricHead&& other) noexcept = default;
GeometricHead::~GeometricHead() = default;

Status GeometricHead::reserve(std::int64_t points, Growth growth) {
  return catch_out_of_memory([&] { return impl_->reserve(points, growth); });
}

std::int64_t GeometricHead::max_candidates(std::int64_t points) const {
  // A cluster that is cut apart is proposed as well as its parts.
  const std::int64_t clusters =
      2 * std::clamp<std::int64_t>(points / options().min_points, 0, kMaxProposals);
  const std::size_t per_cluster = options().cluster_gaps.size() * options().priors.size();
  return std::min(clusters * static_cast<std::int64_t>(per_cluster), kMaxProposals);
}

Status GeometricHead::run(const PointsView& points, const BevMaps& maps, Candidates& candidates) {
  return run(points, {}, maps, candidates);
}

Status GeometricHead::run(const PointsView& points, const std::vector<ScanPart>& parts,
                          const BevMaps& maps, Candidates& candidates) {
  return catch_out_of_memory([&] { return impl_->run(points, parts, maps, candidates); });
}

const GeometricHeadOptions& GeometricHead::options() const { return impl_->options(); }

}  // namespace sightline
