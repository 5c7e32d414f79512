#include "backends/context_access.hpp"
#include "core/errors.hpp"
#include "kernels/common/tile.hpp"
#include "nms/mask_checks.hpp"
#include "sightline/mask.hpp"
#include "sightline/nms.hpp"

namespace sightline {

Result<Tiling> make_tiling(std::int64_t box_count, DataType type, int cores) {
  return catch_out_of_memory([&]() -> Result<Tiling> {
    if (type != DataType::kFloat32 && type != DataType::kFloat16) {
      return failure(StatusCode::kUnsupported, "tiling: type is {}, expected float32 or float16",
                     to_string(type));
    }
    if (box_count < 1 || box_count > kMaxBoxes) {
      return invalid_argument("tiling: box_count is {}, expected 1 to {}", box_count, kMaxBoxes);
    }
    if (cores < 1) return invalid_argument("tiling: cores is {}, expected 1 or more", cores);
    return tile(box_count, type == DataType::kFloat16, cores);
  });
}

Result<Tiling> make_tiling(std::int64_t box_count, DataType type, const Context& context) {
  Result<Tiling> tiling = make_tiling(box_count, type, context.cores());
  if (tiling.ok()) {
    logger_of(context).debug(
        "tiling: key={} box_count={} aligned_count={} padded_count={} used_cores={} "
        "rows_per_core={}",
        tiling->key, tiling->box_count, tiling->aligned_count, tiling->padded_count,
        tiling->used_cores, tiling->rows_per_core);
  }
  return tiling;
}

Status check_tiling(std::string_view operation, const Tiling& tiling) {
  const DataType type = tiling.key == 2 ? DataType::kFloat16 : DataType::kFloat32;
  const Result<Tiling> right = make_tiling(tiling.box_count, type, tiling.used_cores);
  if (right.ok() && right->key == tiling.key && right->aligned_count == tiling.aligned_count &&
      right->padded_count == tiling.padded_count && right->used_cores == tiling.used_cores &&
      right->rows_per_core == tiling.rows_per_core) {
    return {};
  }
  return invalid_argument("{}: the tiling's fields disagree, expected one from make_tiling",
                          operation);
}

Status check_mask(std::string_view operation, const ConstTensorView& mask, std::int64_t rows,
                  const Tiling& tiling, Device device) {
  const Dims shape{rows, tiling.aligned_count};
  if (mask.type != DataType::kInt16 || mask.shape != shape) {
    return invalid_argument("{}: the mask is {} {}, expected int16 {}", operation,
                            to_string(mask.type), to_string(mask.shape), to_string(shape));
  }
  if (rows == 0) return {};
  if (mask.strides.rank() != 2 || mask.strides[1] != 1 ||
      (rows > 1 && mask.strides[0] != tiling.aligned_count)) {
    return invalid_argument("{}: the mask has strides {}, expected dense rows: {}", operation,
                            to_string(mask.strides), to_string(contiguous_strides(shape)));
  }
  if (mask.data == nullptr)
    return failure(StatusCode::kNullPointer, "{}: the mask is null", operation);
  if (mask.device == device) return {};
  return invalid_argument("{}: the mask is on {}, expected {}", operation, to_string(mask.device),
                          to_string(device));
}

}  // namespace sightline
