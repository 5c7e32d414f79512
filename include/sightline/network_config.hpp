// The files of a pillar network. docs/networks.md says what they must hold.
//
// It is a plain value, which threads may share while none changes it.
#pragma once

#include <filesystem>

namespace sightline {

/// A Pipeline does not open these files. make_onnx_network() in onnx.hpp does, and so may any other
/// Network.
struct NetworkConfig {
  /// From the features of each pillar's points to one vector a pillar.
  std::filesystem::path encoder;
  /// From the canvas of those vectors to the head's tensors.
  std::filesystem::path backbone;
  /// What relative names are resolved against; if empty, the working folder. It is no YAML key:
  /// load_config() sets it to the config file's folder.
  std::filesystem::path model_dir;

  std::filesystem::path encoder_path() const { return model_dir / encoder; }
  std::filesystem::path backbone_path() const { return model_dir / backbone; }
};

}  // namespace sightline
