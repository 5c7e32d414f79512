#include "kernels/ascend/host/chips.hpp"

#include <utility>

namespace sightline::ascend {

Chip chip_named(std::string_view name) {
  // The first 910 was also sold as a plain "910B"; the later chip always has a digit after that.
  if (name == "Ascend910B") return Chip::k910;
  constexpr std::pair<std::string_view, Chip> kPrefixes[] = {
      {"Ascend910B", Chip::k910B},      {"Ascend910_93", Chip::k910B}, {"Ascend910_95", Chip::k950},
      {"Ascend950", Chip::k950},        {"Ascend910", Chip::k910},     {"Ascend310P", Chip::k310P},
      {"Ascend610Lite", Chip::k610Lite}};
  for (const auto& [prefix, chip] : kPrefixes) {
    if (name.substr(0, prefix.size()) == prefix) return chip;
  }
  return Chip::kOther;
}

bool runs_on_vector_cores(Chip chip, Operator kind, DataType type) {
  const bool recent = chip == Chip::k910B || chip == Chip::k950;
  const bool plain_float = type == DataType::kFloat32 || type == DataType::kFloat16;
  if (recent && (plain_float || type == DataType::kBFloat16)) return true;
  switch (kind) {
    case Operator::kFloor:
    case Operator::kMax:
      return chip == Chip::k910 && plain_float;
    case Operator::kSelect:
      if (type == DataType::kInt64) return recent;
      return (recent || chip == Chip::k610Lite) &&
             (plain_float || type == DataType::kInt8 || type == DataType::kUint8 ||
              type == DataType::kInt32);
    case Operator::kUpsampleNearest3d:
      if (chip == Chip::k950) return type == DataType::kUint8 || type == DataType::kFloat64;
      return chip == Chip::k310P && plain_float;
  }
  return false;
}

}  // namespace sightline::ascend
