// Calls the user's Network, with its input where it wants it.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sightline/config.hpp"
#include "sightline/device_buffer.hpp"
#include "sightline/network.hpp"

namespace sightline {

/// Any call may throw std::bad_alloc.
class NetworkLink {
 public:
  explicit NetworkLink(Context context) : context_(std::move(context)) {}

  void connect(std::shared_ptr<Network> network);
  bool connected() const { return network_ != nullptr; }

  /// The outputs are valid until the next call.
  Status run(const PreparedFrame& input);
  const HeadTensors& outputs() const { return outputs_; }

 private:
  Status upload(const PreparedFrame& input);

  Context context_;
  std::shared_ptr<Network> network_;
  HeadTensors outputs_;
  PreparedFrame uploaded_;
  std::vector<DeviceBuffer> buffers_;
};

}  // namespace sightline
