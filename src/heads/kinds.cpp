#include "heads/kinds.hpp"

#include <iterator>
#include <map>
#include <vector>

#include "core/enum_names.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "steps/filter/filter_step.hpp"

namespace sightline {
namespace {

#define SIGHTLINE_NAME_OF(name) #name,
#define SIGHTLINE_KIND_OF(name) name##_head_kind,
constexpr std::string_view kHeadNames[] = {SIGHTLINE_HEAD_KINDS(SIGHTLINE_NAME_OF)};
constexpr HeadKind (*kHeadKinds[])() = {SIGHTLINE_HEAD_KINDS(SIGHTLINE_KIND_OF)};
#undef SIGHTLINE_NAME_OF
#undef SIGHTLINE_KIND_OF

HeadKind kind_of(HeadType type) {
  const auto index = static_cast<std::size_t>(type);
  return index < std::size(kHeadKinds) ? kHeadKinds[index]() : HeadKind();
}

void read_head_keys(yaml::Section& section, PipelineConfig& config) {
  section.required("type", config.head.type, parse_head_type);
  read_filter(section, config.classes, config.head);
  if (const auto read = kind_of(config.head.type).read) read(section, config);
}

}  // namespace

std::string_view to_string(HeadType type) { return enum_name(type, kHeadNames); }

Result<HeadType> parse_head_type(std::string_view name) {
  return parse_enum<HeadType>("head type", name, kHeadNames);
}

void read_head(yaml::Section& top, PipelineConfig& config) {
  top.required("head", config, read_head_keys);
  const HeadKind own = kind_of(config.head.type);
  if (!own.section.empty()) top.optional(own.section, config, own.read_section);
  std::map<std::string_view, std::vector<std::string_view>> kinds_of_section;
  for (std::size_t index = 0; index < std::size(kHeadKinds); ++index) {
    const std::string_view section = kHeadKinds[index]().section;
    if (!section.empty() && section != own.section)
      kinds_of_section[section].push_back(kHeadNames[index]);
  }
  for (const auto& [section, kinds] : kinds_of_section) {
    top.forbid(section, fmt::format("it only with a {} head", join(kinds, " or ")));
  }
}

Status check_has_classes(const PipelineConfig& config) {
  if (!config.classes.empty()) return {};
  return bad_setting("classes", "empty", "the names of the head's labels");
}

Result<std::unique_ptr<Head>> make_head(const PipelineConfig& config, const Context& context) {
  return catch_out_of_memory([&]() -> Result<std::unique_ptr<Head>> {
    const HeadMaker make = config.head.make ? config.head.make : kind_of(config.head.type).make;
    if (!make) {
      return bad_setting("head.type", to_string(config.head.type), "a head with its settings");
    }
    Result<std::unique_ptr<Head>> head = make(config, context);
    if (head.ok() && *head == nullptr)
      return Status(StatusCode::kNullPointer, "head.make gave no head");
    return head;
  });
}

Result<HeadSpec> head_spec(const PipelineConfig& config) {
  return catch_out_of_memory([&]() -> Result<HeadSpec> {
    const Result<std::unique_ptr<Head>> head = make_head(config);
    SIGHTLINE_TRY(head.status());
    return (*head)->spec();
  });
}

std::vector<std::string> HeadSpec::tensor_names() const {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const TensorSpec& tensor : tensors) names.push_back(tensor.name);
  return names;
}

}  // namespace sightline
