// The keys of a config. Each has the name of its field in PipelineConfig.
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "pipeline/yaml_geometric.hpp"
#include "pipeline/yaml_head.hpp"
#include "pipeline/yaml_input.hpp"
#include "pipeline/yaml_network.hpp"
#include "pipeline/yaml_nms.hpp"
#include "pipeline/yaml_reader.hpp"
#include "pipeline/yaml_writer.hpp"
#include "sightline/config.hpp"
#include "sightline/resolved_config.hpp"

namespace sightline {
namespace {

using yaml::Section;

Result<int> parse_version(std::string_view text) {
  if (text == "1" || text == "1.0") return 1;
  return invalid_argument("expected 1, the only version that this release reads");
}

Result<Growth> parse_growth(std::string_view name) {
  if (name == "grow") return Growth::kGrow;
  if (name == "fixed") return Growth::kFixed;
  return invalid_argument("expected grow or fixed");
}

void read_input(Section& section, InputConfig& input) {
  section.optional("values_per_point", input.values_per_point);
}

void read_runtime(Section& section, RuntimeConfig& runtime) {
  section.optional("backend", runtime.backend);
  section.optional("threads", runtime.threads);
  section.optional("strategy", runtime.strategy, parse_strategy);
}

void read_capacity(Section& section, CapacityConfig& capacity) {
  section.optional("points", capacity.points);
  section.optional("candidates", capacity.candidates);
  section.optional("growth", capacity.growth, parse_growth);
}

void read_config(Section& section, PipelineConfig& config) {
  int format_version = 0;
  section.required("version", format_version, parse_version);
  section.optional("classes", config.classes);
  section.optional("input", config.input, read_input);
  read_input_stages(section, config);
  section.optional("network", config.network, read_network);
  section.required("head", config, read_head);
  if (config.head.type == HeadType::kGeometric) {
    section.optional("bev", config.bev, read_bev);
  } else {
    section.forbid("bev", "it only with a geometric head");
  }
  read_nms_steps(section, config);
  section.optional("runtime", config.runtime, read_runtime);
  section.optional("capacity", config.capacity, read_capacity);
}

/// Stops one byte past the limit, so that an endless file is refused too.
Result<std::string> read_text(const std::filesystem::path& path) {
  std::string text(kMaxConfigBytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad()) {
    if (errno == ENOMEM) throw std::bad_alloc();
    const std::string cause = std::generic_category().message(errno);
    return failure(StatusCode::kIoFailure, "{}: cannot read the config: {}", path.string(), cause);
  }
  text.resize(file.gcount());
  return text;
}

Result<PipelineConfig> config_from(std::string_view text, const std::vector<std::string>& overrides,
                                   std::string_view source_name) {
  Result<yaml::TreeNode> root = yaml::parse_tree(text, source_name);
  SIGHTLINE_TRY(root.status());
  yaml::Reader reader(*root, source_name);
  if (root->kind != yaml::TreeNode::Kind::kMap) {
    reader.root().refuse("YAML that starts with 'version: 1'");
    return reader.status();
  }
  for (const std::string& entry : overrides) SIGHTLINE_TRY(yaml::apply_override(entry, *root));

  PipelineConfig config;
  reader.root().read(config, read_config);
  SIGHTLINE_TRY(reader.status());
  SIGHTLINE_TRY(reader.locate(validate(config)));
  return config;
}

}  // namespace

Result<PipelineConfig> parse_config(std::string_view text,
                                    const std::vector<std::string>& overrides,
                                    std::string_view source_name) {
  return catch_out_of_memory([&]() -> Result<PipelineConfig> {
    Result<PipelineConfig> config = config_from(text, overrides, source_name);
    if (config.ok()) return config;
    // The parser and the rules repeat names from the text, which may hold anything.
    constexpr std::size_t kLongestCause = 4000;
    return Status(config.status().code(),
                  shortened(config.status().message(), source_name.size() + kLongestCause));
  });
}

Result<PipelineConfig> load_config(const std::filesystem::path& path,
                                   const std::vector<std::string>& overrides) {
  return catch_out_of_memory([&]() -> Result<PipelineConfig> {
    const Result<std::string> text = read_text(path);
    SIGHTLINE_TRY(text.status());
    Result<PipelineConfig> config = parse_config(*text, overrides, path.string());
    if (config.ok() && config->network) config->network->model_dir = path.parent_path();
    return config;
  });
}

Result<std::string> resolve_config(const std::filesystem::path& path,
                                   const std::vector<std::string>& overrides) {
  return catch_out_of_memory([&]() -> Result<std::string> {
    const Result<std::string> text = read_text(path);
    SIGHTLINE_TRY(text.status());
    SIGHTLINE_TRY(parse_config(*text, overrides, path.string()).status());
    Result<yaml::TreeNode> root = yaml::parse_tree(*text, path.string());
    SIGHTLINE_TRY(root.status());
    for (const std::string& entry : overrides) SIGHTLINE_TRY(yaml::apply_override(entry, *root));
    return yaml::format_tree(*root);
  });
}

}  // namespace sightline
