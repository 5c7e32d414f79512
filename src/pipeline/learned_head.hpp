// The heads that decode a network's tensors.
#pragma once

#include "sightline/config.hpp"
#include "sightline/head_decoder.hpp"

namespace sightline {

inline bool is_learned(HeadType type) {
  return type == HeadType::kAnchor || type == HeadType::kCenter;
}

/// For a head that is learned.
inline Result<HeadDecoder> make_head_decoder(const HeadConfig& head, const Context& context = {}) {
  return head.type == HeadType::kAnchor ? HeadDecoder::create(head.anchor, head, context)
                                        : HeadDecoder::create(head.center, head, context);
}

}  // namespace sightline
