// The tensor operators: in one call, and planned once to run on frame after frame.
#include <array>
#include <cstdint>
#include <iostream>

#include "sightline/device_buffer.hpp"
#include "sightline/ops.hpp"

namespace sl = sightline;

sl::Status run() {
  // One call: floor, in place.
  std::array<float, 4> coarse{-0.5F, 1.7F, 2.2F, 3.9F};
  const sl::TensorView coarse_view(coarse.data(), {1, 1, 1, 2, 2});
  if (sl::Status status = sl::ops::floor(coarse_view, coarse_view); !status.ok()) return status;

  // Planning checks the layouts and picks a kernel. Running only takes pointers.
  std::array<float, 16> fine{};
  const auto upsample =
      sl::ops::plan_upsample_nearest3d(coarse_view, {fine.data(), {1, 1, 1, 4, 4}});
  if (!upsample.ok()) return upsample.status();
  sl::DeviceBuffer workspace;
  sl::Status status = workspace.reserve(upsample->workspace_bytes());
  if (!status.ok()) return status;
  status = upsample->run(coarse.data(), fine.data(), {workspace.data(), workspace.capacity()});
  if (!status.ok()) return status;

  // select broadcasts: a flag for each row, and one value for the rows that it masks.
  const std::array<std::uint8_t, 4> row_is_seen{1, 1, 1, 0};
  const float unseen = -9;
  const sl::TensorView map(fine.data(), {4, 4});
  status = sl::ops::select({row_is_seen.data(), {4, 1}}, map, {&unseen, {1}}, map);
  if (!status.ok()) return status;

  // max takes all elements, and casts to the output's type.
  std::int32_t highest = 0;
  status = sl::ops::max(map, {&highest, {1}});
  if (!status.ok()) return status;

  for (std::size_t cell = 0; cell < fine.size(); ++cell) {
    std::cout << fine[cell] << (cell % 4 == 3 ? '\n' : '\t');
  }
  std::cout << "highest: " << highest << '\n';
  return {};
}

int main() {
  const sl::Status status = run();
  if (!status.ok()) std::cerr << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
