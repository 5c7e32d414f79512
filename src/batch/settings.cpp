#include "batch/settings.hpp"

#include <system_error>

#include "batch/plan.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "sightline/resolved_config.hpp"

namespace sightline::io::batch {
namespace {

namespace fs = std::filesystem;

constexpr const char* kNotSet = "not set";
constexpr const char* kModelSettingStart = "the content of network.";
constexpr const char* kCalibrationSetting = "the content of --calib";

/// Of the file itself, or of a folder's .txt files in the order of their names.
Status add_content(const std::string& key, const fs::path& path, Settings& settings) {
  const bool is_many = is_folder(path);
  const Result<std::vector<fs::path>> files = is_many ? folder_entries(path) : std::vector{path};
  SIGHTLINE_TRY(files.status());
  std::string digests;
  for (const fs::path& file : *files) {
    if (is_many && format_suffix(file) != ".txt") continue;
    const Result<std::string> content =
        on_file(file, [&] { return read_file(file, kLargestModel); });
    SIGHTLINE_TRY(content.status());
    digests += digest(*content);
  }
  settings[key] = digest(digests);
  return {};
}

bool chooses_files(const std::string& key) {
  return key == "--format" || key == "--topic" || key == "--world-frame" ||
         key == "--bag-storage" || key == "--rig-frame" || key == "--match-within";
}

/// Each run writes the submission anew, and the ground's height only decides which frames fail.
bool shapes_no_result(const std::string& key) {
  return starts_with(key, "input.modalities") || key == "preprocess.ground_z";
}

/// Stored configs may state the default width, which the shipped one leaves out.
std::string unset_value(const std::string& key) {
  return key == "input.values_per_point" ? std::to_string(InputConfig().values_per_point) : kNotSet;
}

bool serves_some_runs(const std::string& key) {
  return starts_with(key, kModelSettingStart) || key == kCalibrationSetting ||
         key == "--image-size";
}

}  // namespace

Result<Settings> settings_of(std::string_view config_text, std::string_view format,
                             const BagOptions& bags) {
  const auto values = config_values(config_text);
  SIGHTLINE_TRY(values.status());
  const auto or_not_set = [](const std::string& value) { return value.empty() ? kNotSet : value; };
  Settings settings{{kVersionSetting, std::string(version())},
                    {"--format", std::string(format)},
                    {"--topic", or_not_set(bags.lone_topic())},
                    {"--world-frame", or_not_set(bags.world_frame)},
                    {"--bag-storage", or_not_set(bags.written_storage)}};
  if (!bags.rig_frame.empty()) settings["--rig-frame"] = bags.rig_frame;
  if (bags.match_within != 0) settings["--match-within"] = fmt::format("{}", bags.match_within);
  for (const auto& [key, value] : *values) {
    if (key.substr(0, key.find('.')) != "runtime") settings[key] = value;
  }
  return settings;
}

Result<Settings> settings_of(const Plan& plan) {
  const BatchOptions& options = plan.options;
  Result<Settings> settings =
      settings_of(plan.config_text, kResultFormats[static_cast<int>(options.format)], options.bags);
  SIGHTLINE_TRY(settings.status());
  // Their order is that of the points, which decides those that a full voxel keeps.
  for (const SensorConfig& sensor : plan.config.sensors) {
    std::string& names = (*settings)["the list of sensors"];
    names += (names.empty() ? "" : ", ") + sensor.name;
  }
  if (plan.poses) SIGHTLINE_TRY(add_content("the content of --poses", options.poses, *settings));
  if (plan.crops_to_camera()) (*settings)["the crop to the camera of --calib"] = "on";
  if (!options.calibration.empty()) {
    SIGHTLINE_TRY(add_content(kCalibrationSetting, options.calibration, *settings));
    (*settings)["--image-size"] =
        fmt::format("{}x{}", options.kitti.image_width, options.kitti.image_height);
  }
  if (const std::optional<NetworkConfig>& network = plan.config.network;
      network && plan.first_for_network() != nullptr) {
    for (const auto& [key, path] : network->files()) {
      SIGHTLINE_TRY(add_content(kModelSettingStart + key, path, *settings));
      // torch.onnx.export may keep the weights there.
      const fs::path weights = path.native() + ".data";
      if (std::error_code error; !fs::exists(weights, error)) continue;
      SIGHTLINE_TRY(add_content(kModelSettingStart + key + "'s .data file", weights, *settings));
    }
  }
  return settings;
}

BagOptions with_stored_options(BagOptions options, const Settings& stored) {
  const auto value_of = [&](const char* key) {
    const auto found = stored.find(key);
    return found == stored.end() || found->second == kNotSet ? "" : found->second;
  };
  if (options.topics.empty() && !value_of("--topic").empty())
    options.topics = {value_of("--topic")};
  if (options.world_frame.empty()) options.world_frame = value_of("--world-frame");
  if (options.rig_frame.empty()) options.rig_frame = value_of("--rig-frame");
  if (options.match_within == 0) {
    options.match_within = parse_number<double>(value_of("--match-within")).value_or(0);
  }
  return options;
}

std::vector<std::string> differences(const Settings& before, const Settings& now, Compared which) {
  Settings all = now;
  all.insert(before.begin(), before.end());
  std::vector<std::string> changes;
  for (const auto& setting : all) {
    const std::string& key = setting.first;
    const auto value_in = [&](const Settings& settings) {
      const auto found = settings.find(key);
      return found == settings.end() ? unset_value(key) : found->second;
    };
    if (value_in(before) == value_in(now) || shapes_no_result(key)) continue;
    if (which == Compared::kResults && chooses_files(key)) continue;
    if (serves_some_runs(key) && before.count(key) != now.count(key)) continue;
    changes.push_back(
        starts_with(key, "the content of ")
            ? key + " differs"
            : fmt::format("{} was {} and is {}", key, value_in(before), value_in(now)));
  }
  return changes;
}

}  // namespace sightline::io::batch
