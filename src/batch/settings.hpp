// What decides the results of a run, apart from its inputs.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sightline/io/batch.hpp"

namespace sightline::io::batch {

struct Plan;

/// Config values by their dotted path, options by their flag, and a digest for each file.
using Settings = std::map<std::string, std::string>;

inline constexpr const char* kVersionSetting = "Sightline's version";
inline constexpr const char* kEncoderSetting = "the content of network.encoder";
inline constexpr const char* kBackboneSetting = "the content of network.backbone";
/// The limit of ONNX.
inline constexpr std::int64_t kLargestModel = std::int64_t{2} << 30;

/// Comments, layout, the spelling of numbers and the config's `runtime` leave no trace in them.
Result<Settings> settings_of(const Plan& plan);
/// Those of the config, the format and the bags' options.
Result<Settings> settings_of(std::string_view config_text, std::string_view format,
                             const BagOptions& bags);

enum class Compared {
  kAll,
  /// All but those that choose which files are written, such as --format.
  kResults,
};

/// Such as "nms.0.threshold was 0.1 and is 0.2". A model or a calibration that only one of the two
/// runs used is no difference.
std::vector<std::string> differences(const Settings& before, const Settings& now, Compared which);

/// Fills in what the options leave open from a run's settings, to read its bags as it did.
BagOptions with_stored_options(BagOptions options, const Settings& stored);

}  // namespace sightline::io::batch
