#pragma once

namespace sightline {

class MaskWriter {
 public:
  virtual ~MaskWriter() = default;
};

}  // namespace sightline
