#include "test/bench/cuda/tiled_nms.hpp"

#include <cmath>

#include "core/errors.hpp"
#include "kernels/common/score_key.hpp"
#include "kernels/cuda/launch.hpp"

namespace sightline::test {
namespace {

constexpr int kTile = 64;

constexpr int tiles_for(int count) { return (count + kTile - 1) / kTile; }

struct Point {
  float x, y;
};

/// Positive if `point` is left of the line from `from` to `to`.
__device__ float side(Point from, Point to, Point point) {
  return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

/// Counter-clockwise, relative to `origin`.
__device__ void find_corners(const Box& box, Point origin, Point* corners) {
  const float cos = cosf(box.yaw);
  const float sin = sinf(box.yaw);
  for (int corner = 0; corner < 4; ++corner) {
    const float along = (corner == 0 || corner == 3 ? 0.5F : -0.5F) * box.dx;
    const float across = (corner < 2 ? 0.5F : -0.5F) * box.dy;
    corners[corner] = {box.x - origin.x + along * cos - across * sin,
                       box.y - origin.y + along * sin + across * cos};
  }
}

/// Clips a's outline by each edge of b in turn.
__device__ float rotated_iou(const Box& a, const Box& b) {
  // Rounding can make each cut add half as many corners again.
  constexpr int kMostCorners = 20;
  Point outlines[2][kMostCorners];
  Point edges[4];
  find_corners(a, {a.x, a.y}, outlines[0]);
  find_corners(b, {a.x, a.y}, edges);
  int corners = 4;
  for (int edge = 0; edge < 4; ++edge) {
    const Point* const outline = outlines[edge % 2];
    Point* const clipped = outlines[1 - edge % 2];
    int left = 0;
    for (int corner = 0; corner < corners; ++corner) {
      const Point p = outline[corner];
      const Point q = outline[corner + 1 == corners ? 0 : corner + 1];
      const float p_side = side(edges[edge], edges[(edge + 1) % 4], p);
      const float q_side = side(edges[edge], edges[(edge + 1) % 4], q);
      if (p_side >= 0) clipped[left++] = p;
      if ((p_side >= 0) == (q_side >= 0)) continue;
      const float share = p_side / (p_side - q_side);
      clipped[left++] = {p.x + share * (q.x - p.x), p.y + share * (q.y - p.y)};
    }
    corners = left;
  }
  float shared = 0;
  for (int corner = 2; corner < corners; ++corner) {
    shared += side(outlines[0][0], outlines[0][corner - 1], outlines[0][corner]) / 2;
  }
  return shared / fmaxf(a.dx * a.dy + b.dx * b.dy - shared, 1e-8F);
}

struct MakeKeys {
  const float* scores;
  cuda::Pairs ranking;

  SIGHTLINE_PORTABLE void operator()(std::int64_t index) const {
    ranking.keys[index] = score_key(scores[index]);
    ranking.values[index] = static_cast<std::int32_t>(index);
  }
};

struct MaskJob {
  const Box* boxes;
  const std::int32_t* order;
  int count;
  float threshold;
  /// [count, tiles]. Words left of the diagonal are not written.
  std::uint64_t* mask;
};

/// A block for each tile, and a thread for each of its rows.
__global__ void write_tiles(const MaskJob job) {
  const int tiles = tiles_for(job.count);
  const int row_tile = static_cast<int>(blockIdx.x) / tiles;
  const int column_tile = static_cast<int>(blockIdx.x) % tiles;
  if (column_tile < row_tile) return;
  const int lane = static_cast<int>(threadIdx.x);
  const int first_column = column_tile * kTile;
  const int width = min(kTile, job.count - first_column);

  __shared__ float columns[kTile][kBoxFields];
  if (lane < width) memcpy(columns[lane], job.boxes + job.order[first_column + lane], sizeof(Box));
  __syncthreads();

  const int row = row_tile * kTile + lane;
  if (row >= job.count) return;
  const Box own = job.boxes[job.order[row]];
  std::uint64_t bits = 0;
  for (int column = row_tile == column_tile ? lane + 1 : 0; column < width; ++column) {
    const float* const other = columns[column];
    if (rotated_iou(own, {other[0], other[1], other[2], other[3], other[4], other[5], other[6]}) >
        job.threshold) {
      bits |= std::uint64_t{1} << column;
    }
  }
  job.mask[row * tiles + column_tile] = bits;
}

}  // namespace

Status TiledNms::reserve(int count) {
  SIGHTLINE_TRY(sorter_.reserve(count));
  SIGHTLINE_TRY(keys_.reserve(count));
  SIGHTLINE_TRY(sorted_keys_.reserve(count));
  SIGHTLINE_TRY(indices_.reserve(count));
  SIGHTLINE_TRY(order_.reserve(count));
  SIGHTLINE_TRY(host_order_.reserve(count));
  SIGHTLINE_TRY(mask_.reserve(count * tiles_for(count)));
  return host_mask_.reserve(count * tiles_for(count));
}

Status TiledNms::run(const Box* boxes, const float* scores, int count, float threshold,
                     std::vector<std::int64_t>& kept) {
  if (count > host_order_.capacity()) SIGHTLINE_TRY(reserve(count));
  const int tiles = tiles_for(count);
  const cuda::Pairs ranking{keys_.data(), indices_.data()};
  SIGHTLINE_TRY(cuda::launch(stream_, count, MakeKeys{scores, ranking}));
  SIGHTLINE_TRY(sorter_.sort(ranking, {sorted_keys_.data(), order_.data()}, count, 32));
  const MaskJob job{boxes, order_.data(), count, threshold, mask_.data()};
  SIGHTLINE_TRY(stream_.launch(reinterpret_cast<const void*>(&write_tiles),
                               {static_cast<std::uint32_t>(tiles * tiles), kTile}, &job,
                               sizeof(job)));
  SIGHTLINE_TRY(mask_.download(host_mask_.data(), count * tiles));
  SIGHTLINE_TRY(order_.download(host_order_.data(), count));
  SIGHTLINE_TRY(stream_.synchronize());
  reduce(count, kept);
  return {};
}

void TiledNms::reduce(int count, std::vector<std::int64_t>& kept) {
  const int tiles = tiles_for(count);
  removed_.assign(tiles, 0);
  kept.clear();
  for (int row = 0; row < count; ++row) {
    if ((removed_[row / kTile] >> row % kTile & 1) != 0) continue;
    kept.push_back(host_order_.data()[row]);
    const std::uint64_t* const words = host_mask_.data() + row * tiles;
    for (int tile = row / kTile; tile < tiles; ++tile) removed_[tile] |= words[tile];
  }
}

}  // namespace sightline::test
