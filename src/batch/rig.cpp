#include "batch/rig.hpp"

#include <algorithm>
#include <utility>

#include "core/errors.hpp"
#include "sightline/conversions.hpp"
#include "sightline/io/json_text.hpp"
#include "sightline/io/messages.hpp"

namespace sightline::io::batch {
namespace {

/// "/lidar/front" gives "lidar_front".
std::string sensor_name_of(std::string topic) {
  topic.erase(0, topic.find_first_not_of('/'));
  std::replace(topic.begin(), topic.end(), '/', '_');
  std::replace(topic.begin(), topic.end(), '.', '_');
  return topic;
}

Result<std::optional<Pose>> stated_mount(const PipelineConfig& config, const SensorConfig& sensor) {
  if (!sensor.model_from_sensor) return std::optional<Pose>();
  Result<Pose> mount = inverse(config.preprocess.model_from_sensor);
  if (mount.ok()) mount = compose(*mount, *sensor.model_from_sensor);
  SIGHTLINE_TRY(mount.status());
  return std::optional(*mount);
}

Result<Pipeline> preview_pipeline(const PipelineConfig& config) {
  PipelineConfig merging;
  merging.input = config.input;
  merging.input.check_layout = false;
  merging.preprocess.time_lag = config.preprocess.time_lag;
  for (SensorConfig sensor : config.sensors) {
    const Result<std::optional<Pose>> mount = stated_mount(config, sensor);
    SIGHTLINE_TRY(mount.status());
    sensor.model_from_sensor = *mount;
    sensor.ego_box.reset();
    merging.sensors.push_back(std::move(sensor));
  }
  return Pipeline::create(merging);
}

Result<std::vector<std::string>> overrides_for_topics(const PipelineConfig& config,
                                                      const BagOptions& options) {
  const Result<std::vector<SensorConfig>> sensors = sensors_with_topics(config.sensors, options);
  SIGHTLINE_TRY(sensors.status());
  std::vector<std::string> overrides;
  Json::Members made;
  for (const SensorConfig& sensor : *sensors) {
    const Json topic(sensor.topic);
    made.emplace_back(
        sensor.name,
        Json::object(sensor.topic.empty() ? Json::Members() : Json::Members{{"topic", topic}}));
    if (options.topics.empty() || sensor.topic.empty()) continue;
    overrides.push_back(fmt::format("sensors.{}.topic={}", sensor.name, topic.text()));
  }
  if (config.sensors.empty() && !made.empty()) overrides = {"sensors=" + Json::object(made).text()};
  return overrides;
}

}  // namespace

Result<std::vector<SensorConfig>> sensors_with_topics(std::vector<SensorConfig> sensors,
                                                      const BagOptions& options) {
  std::vector<std::string> given = options.topics;
  const auto is_named = [](const std::string& text) { return text.find('=') != std::string::npos; };
  const bool makes_sensors = sensors.empty();
  if (makes_sensors && given.size() < 2 && std::none_of(given.begin(), given.end(), is_named)) {
    if (options.rig_frame.empty()) return sensors;
    if (given.empty()) return std::vector<SensorConfig>{{"lidar"}};
  }
  std::vector<std::string> names;
  names.reserve(sensors.size());
  for (const SensorConfig& sensor : sensors) names.push_back(sensor.name);
  if (!makes_sensors && !std::all_of(given.begin(), given.end(), is_named)) {
    if (given.size() != names.size() || std::any_of(given.begin(), given.end(), is_named)) {
      return invalid_argument(
          "--topic: the config has the sensors {}, expected NAME=TOPIC, or a topic for each in "
          "that order",
          listed(names));
    }
    for (std::size_t at = 0; at < given.size(); ++at) given[at].insert(0, names[at] + '=');
  }
  std::vector<std::string> seen;
  for (const std::string& text : given) {
    const std::string topic = text.substr(text.find('=') + 1);
    const std::string name =
        is_named(text) ? text.substr(0, text.find('=')) : sensor_name_of(topic);
    if (name.empty() || topic.empty() || name.find('.') != std::string::npos) {
      return invalid_argument("--topic is {}, expected TOPIC, or NAME=TOPIC with no dot in NAME",
                              excerpt(text));
    }
    if (std::count(seen.begin(), seen.end(), name) != 0) {
      return invalid_argument("--topic gives the sensor {} twice, expected once", excerpt(name));
    }
    seen.push_back(name);
    if (makes_sensors) sensors.push_back({name});
    const auto sensor = std::find_if(sensors.begin(), sensors.end(),
                                     [&](const SensorConfig& each) { return each.name == name; });
    if (sensor == sensors.end()) {
      return invalid_argument("--topic names the sensor {}, expected one of the config's: {}",
                              excerpt(name), listed(names));
    }
    sensor->topic = topic;
  }
  return sensors;
}

Result<SourceRequest> request_for(const std::filesystem::path& bag, const PipelineConfig& config,
                                  const BagOptions& options) {
  SourceRequest request;
  request.input = bag;
  request.options = options;
  request.options.written_storage.clear();
  if (config.preprocess.past_sweeps > 0) request.without_poses = "preprocess.past_sweeps=0";
  if (config.output.frame == OutputFrame::kWorld) request.without_poses = "output.frame=model";
  request.uses_poses = config.tracker.has_value();
  const PointTimeOptions& times = config.input.point_times;
  for (const SensorConfig& sensor : config.sensors) {
    const Result<std::optional<Pose>> mount = stated_mount(config, sensor);
    SIGHTLINE_TRY(mount.status());
    request.sensors.push_back(
        {sensor.name, sensor.topic, *mount, sensor.point_times.value_or(times).use});
  }
  if (request.sensors.empty()) {
    request.sensors.push_back({"", options.lone_topic(), std::nullopt, times.use});
  }
  return request;
}

RigFrame as_rig_frame(const Frame& frame, const std::vector<Scan>& scans,
                      const PipelineConfig& config) {
  RigFrame rig{{frame.stamp_ns, frame.world_from_sensor}, scans, frame.twist};
  if (!scans.empty()) return rig;
  rig.scans.push_back({{}, frame.points, frame.times});
  if (config.sensors.size() == 1) rig.scans.front().sensor = config.sensors.front().name;
  return rig;
}

std::string plain_frame_id(const SourceFrame& frame) {
  return frame.frame_id.substr(
      std::min(frame.frame_id.find_first_not_of('/'), frame.frame_id.size()));
}

Result<PointsView> ScanPreview::points_of(const Frame& frame, const std::vector<Scan>& scans) {
  if (config_.sensors.empty() && frame.times.data == nullptr) return frame.points;
  if (!pipeline_) {
    Result<Pipeline> pipeline = preview_pipeline(config_);
    SIGHTLINE_TRY(pipeline.status());
    pipeline_ = *std::move(pipeline);
  }
  SIGHTLINE_TRY(pipeline_->prepare_clouds(as_rig_frame(frame, scans, config_)));
  return pipeline_->prepared().points;
}

}  // namespace sightline::io::batch

namespace sightline::io {

Result<std::vector<std::string>> topic_overrides(const PipelineConfig& config,
                                                 const BagOptions& options) {
  return catch_out_of_memory([&] { return batch::overrides_for_topics(config, options); });
}

}  // namespace sightline::io
