#include "cli/run_settings.hpp"

#include <algorithm>
#include <functional>

#include "cli/network_setup.hpp"
#include "cli/paths.hpp"
#include "cli/run_plan.hpp"
#include "io/file.hpp"
#include "io/text.hpp"
#include "pipeline/yaml_tree.hpp"

namespace sightline::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kContent = "the content of ";

void add_values(const yaml::TreeNode& node, const std::string& path, RunSettings& settings) {
  if (node.kind == yaml::TreeNode::Kind::kScalar) {
    const std::optional<double> number = io::parse_number<double>(node.text);
    settings[path] = number ? fmt::format("{}", *number) : node.text;
  } else if (node.kind == yaml::TreeNode::Kind::kList && node.children.empty()) {
    settings[path] = "[]";
  }
  for (const yaml::TreeNode& child : node.children)
    add_values(child, path + '.' + child.key, settings);
}

/// The file itself, or a folder's .txt files in the order of their names.
Result<std::vector<fs::path>> files_of(const fs::path& path) {
  if (!is_folder(path)) return std::vector{path};
  Result<std::vector<fs::path>> files = folder_entries(path);
  const auto is_other = [](const fs::path& file) { return io::format_suffix(file) != ".txt"; };
  if (files.ok())
    files->erase(std::remove_if(files->begin(), files->end(), is_other), files->end());
  return files;
}

Status add_content(const std::string& name, const fs::path& path, RunSettings& settings) {
  constexpr std::int64_t kLargestModel = std::int64_t{2} << 30;  // The limit of ONNX.
  const Result<std::vector<fs::path>> files = files_of(path);
  SIGHTLINE_TRY(files.status());
  std::string digests;
  for (const fs::path& file : *files) {
    const Result<std::string> content =
        io::on_file(file, [&] { return io::read_file(file, kLargestModel); });
    SIGHTLINE_TRY(content.status());
    digests += digest(*content);
  }
  settings[std::string(kContent) + name] = digest(digests);
  return {};
}

}  // namespace

Result<RunSettings> settings_of(const RunPlan& plan) {
  const RunArguments& arguments = plan.arguments;
  RunSettings settings{
      {"Sightline's version", std::string(version())},
      {"--format", std::string(kResultFormats[static_cast<int>(arguments.format)])}};
  const Result<yaml::TreeNode> root = yaml::parse_tree(plan.config_text, arguments.config.native());
  SIGHTLINE_TRY(root.status());
  for (const yaml::TreeNode& section : root->children) {
    if (section.key != "runtime") add_values(section, section.key, settings);
  }
  if (arguments.poses) SIGHTLINE_TRY(add_content("--poses", *arguments.poses, settings));
  if (arguments.calibration) {
    SIGHTLINE_TRY(add_content("--calib", *arguments.calibration, settings));
    settings["--image-size"] =
        fmt::format("{}x{}", arguments.kitti.image_width, arguments.kitti.image_height);
  }
  if (const std::optional<NetworkConfig>& network = plan.config.network;
      network && first_for_network(plan) != nullptr) {
    SIGHTLINE_TRY(add_content("network.encoder", network->encoder_path(), settings));
    SIGHTLINE_TRY(add_content("network.backbone", network->backbone_path(), settings));
  }
  return settings;
}

std::vector<std::string> differences(const RunSettings& before, const RunSettings& now) {
  RunSettings all = now;
  all.insert(before.begin(), before.end());
  std::vector<std::string> changes;
  for (const auto& setting : all) {
    const std::string& key = setting.first;
    const auto value_in = [&](const RunSettings& settings) {
      const auto found = settings.find(key);
      return found == settings.end() ? "not set" : found->second;
    };
    if (value_in(before) == value_in(now)) continue;
    changes.push_back(
        io::starts_with(key, kContent)
            ? key + " differs"
            : fmt::format("{} was {} and is {}", key, value_in(before), value_in(now)));
  }
  return changes;
}

std::string digest(std::string_view content) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(content));
}

}  // namespace sightline::cli
