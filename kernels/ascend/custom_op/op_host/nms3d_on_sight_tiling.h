#pragma once

#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Nms3dOnSightTilingData)
TILING_DATA_FIELD_DEF(uint32_t, box_count);
TILING_DATA_FIELD_DEF(uint32_t, aligned_count);
TILING_DATA_FIELD_DEF(uint32_t, rows_per_core);
TILING_DATA_FIELD_DEF(float, threshold);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Nms3dOnSight, Nms3dOnSightTilingData)

}  // namespace optiling
