#include "sightline/tensor.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>

#include "core/data_types.hpp"

namespace sightline::test {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// The value of a 16-bit float by its definition, with the infinity's code read as a number.
double magnitude_of(int bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = (bits & 0x7FFF) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  const int significand = exponent == 0 ? 2 * fraction : (1 << fraction_bits) + fraction;
  return std::ldexp(significand, exponent - bias - fraction_bits);
}

template <class Half>
void check_every_value(int fraction_bits, Half (*narrow)(float)) {
  const int infinity = 0x7FFF >> fraction_bits << fraction_bits;
  for (int bits = 0; bits <= 0xFFFF; ++bits) {
    const float value = to_float(Half{static_cast<std::uint16_t>(bits)});
    const int magnitude = bits & 0x7FFF;
    if (magnitude > infinity) {
      ASSERT_TRUE(std::isnan(value) && std::isnan(to_float(narrow(value)))) << bits;
      continue;
    }
    ASSERT_EQ(std::signbit(value), bits >= 0x8000) << bits;
    ASSERT_EQ(narrow(value).bits, bits);
    if (magnitude == infinity) {
      ASSERT_TRUE(std::isinf(value));
      continue;
    }
    const double exact = magnitude_of(bits, fraction_bits);
    ASSERT_EQ(std::abs(value), exact) << bits;

    const double halfway = (exact + magnitude_of(bits + 1, fraction_bits)) / 2;
    const float tie = std::copysign(static_cast<float>(halfway), value);
    ASSERT_EQ(narrow(std::nextafter(tie, 0.0F)).bits, bits);
    ASSERT_EQ(narrow(tie).bits, bits + bits % 2);
    ASSERT_EQ(narrow(std::nextafter(tie, std::copysign(kInfinity, value))).bits, bits + 1);
  }
}

TEST(Float16, EveryValueWidensExactlyAndEveryTieRoundsToEven) { check_every_value(10, to_float16); }
TEST(BFloat16, EveryValueWidensExactlyAndEveryTieRoundsToEven) {
  check_every_value(7, to_bfloat16);
}

TEST(DataType, NamesSizesAndCppTypesAgree) {
  const std::pair<std::string_view, std::size_t> expected[] = {
      {"bool", 1},     {"int8", 1},    {"int16", 2},  {"int32", 4},  {"int64", 8},
      {"uint8", 1},    {"uint16", 2},  {"uint32", 4}, {"uint64", 8}, {"float16", 2},
      {"bfloat16", 2}, {"float32", 4}, {"float64", 8}};
  for (std::size_t index = 0; index < std::size(expected); ++index) {
    const auto type = static_cast<DataType>(index);
    EXPECT_EQ(std::pair(to_string(type), size_of(type)), expected[index]);
    EXPECT_EQ(visit_type(type, [](auto zero) { return data_type_of<decltype(zero)>(); }), type);
    EXPECT_EQ(is_integer(type), to_string(type).find("int") != std::string_view::npos);
  }
  EXPECT_EQ(data_type_of<const long long>(), DataType::kInt64);
}

TEST(Device, IsNamedByKindAndIndex) {
  EXPECT_EQ(to_string(Device{}), "cpu");
  EXPECT_EQ(to_string(Device{DeviceKind::kCuda, 1}), "cuda:1");
  EXPECT_EQ(to_string(Device{DeviceKind::kAscend, 0}), "ascend:0");
  EXPECT_NE((Device{DeviceKind::kCuda, 0}), (Device{DeviceKind::kCuda, 1}));
}

TEST(Dims, CountsElementsAndGivesRowMajorStrides) {
  EXPECT_EQ(element_count({2, 3, 4}), 24);
  EXPECT_EQ(element_count({2, 0, 4}), 0);
  EXPECT_EQ(element_count({}), 1);
  EXPECT_EQ(to_string(contiguous_strides({2, 3, 4})), "[12, 4, 1]");
  EXPECT_NE((Dims{2}), (Dims{2, 0}));
}

TEST(Dims, MarksAListBeyondTheLargestRank) {
  const Dims full{1, 2, 3, 4, 5, 6, 7, 8};
  Dims longer = full;
  longer.push_back(9);
  EXPECT_FALSE(full.too_long());
  EXPECT_TRUE(longer.too_long());
  EXPECT_NE(full, longer);
  EXPECT_EQ(to_string(longer), "[1, 2, 3, 4, 5, 6, 7, 8, ...]");
}

TEST(TensorView, TakesItsTypeFromThePointerAndServesAsReadOnly) {
  std::int16_t values[6] = {};
  const ConstTensorView view = TensorView(values, {2, 3});
  EXPECT_EQ(view.data, values);
  EXPECT_EQ(view.type, DataType::kInt16);
  EXPECT_EQ(view.shape, (Dims{2, 3}));
  EXPECT_EQ(view.strides, (Dims{3, 1}));
  static_assert(!std::is_convertible_v<ConstTensorView, TensorView>);
}

}  // namespace
}  // namespace sightline::test
