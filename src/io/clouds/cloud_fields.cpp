#include "io/clouds/cloud_fields.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/field_names.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

constexpr std::array<std::string_view, 4> kLeadingNames{"x", "y", "z", "intensity"};

Status expected_one(const FileFields& fields, std::string_view name) {
  std::string names;
  for (const FileField& field : fields) {
    names += (names.empty() ? "" : " ") + field.name;
    if (field.count > 1) names += fmt::format("[{}]", field.count);
  }
  return invalid_argument("the fields are {}, expected exactly one named {}, of one number",
                          excerpt(names), name);
}

/// The indices of x, y, z and any intensity.
Result<std::vector<std::size_t>> find_leading_fields(const FileFields& fields) {
  const LeadingFields leading = find_leading_names(fields.size(), [&](std::size_t index) {
    const FileField& field = fields[index];
    const bool is_one_number = field.kind == FieldKind::kNumber && field.count == 1;
    return is_one_number ? std::string_view(field.name) : std::string_view();
  });
  if (!leading.unclear.empty()) return expected_one(fields, leading.unclear);
  return std::vector(leading.indices.begin(), leading.indices.begin() + leading.count);
}

void add_other_field(const FileField& field, std::size_t index, std::vector<CloudColumn>& columns,
                     CloudSource& source) {
  constexpr std::array<std::string_view, 4> kColours{"red", "green", "blue", "alpha"};
  constexpr std::array<std::int64_t, 4> kColourBytes{2, 1, 0, 3};
  const bool is_colour = field.kind == FieldKind::kColour;
  const std::int64_t parts = !is_colour ? field.count : lower_case(field.name) == "rgba" ? 4 : 3;
  const auto room = kMaxPointFields - static_cast<std::int64_t>(columns.size());
  if (field.kind == FieldKind::kIgnored || parts > room) {
    source.ignored_fields.push_back(field.name);
    return;
  }
  for (std::int64_t part = 0; part < parts; ++part) {
    if (is_colour) {
      columns.push_back({std::string(kColours[part]), index, kColourBytes[part]});
    } else {
      columns.push_back(
          {parts == 1 ? field.name : fmt::format("{}_{}", field.name, part), index, part});
    }
  }
}

}  // namespace

std::int64_t record_bytes(const FileFields& fields) {
  std::int64_t bytes = 0;
  for (const FileField& field : fields) bytes += field.bytes();
  return bytes;
}

std::int64_t record_values(const FileFields& fields) {
  std::int64_t values = 0;
  for (const FileField& field : fields) values += field.count;
  return values;
}

FileFields unnamed_fields(std::int64_t count, DataType type, bool big_endian) {
  FileFields fields(count, {{"", type}, FieldKind::kNumber, big_endian});
  for (std::size_t index = 0; index < fields.size(); ++index) {
    fields[index].name = index < kLeadingNames.size() ? std::string(kLeadingNames[index])
                                                      : fmt::format("value{}", index + 1);
  }
  return fields;
}

Result<std::vector<CloudColumn>> choose_columns(const FileFields& fields, bool fill_intensity,
                                                CloudSource& source) {
  const Result<std::vector<std::size_t>> leading = find_leading_fields(fields);
  SIGHTLINE_TRY(leading.status());
  std::vector<CloudColumn> columns;
  for (const std::size_t field : *leading) {
    columns.push_back({std::string(kLeadingNames[columns.size()]), field});
  }
  if (leading->size() == kLeadingNames.size())
    source.intensity_field = fields[leading->back()].name;
  if (fill_intensity && source.intensity_field.empty()) {
    columns.push_back({"intensity", std::nullopt});
  }
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const FileField& field = fields[index];
    if (field.kind == FieldKind::kPadding) continue;
    if (field.kind != FieldKind::kIgnored) source.fields.emplace_back(field);
    const auto reads_it = [&](const CloudColumn& column) { return column.field == index; };
    if (std::none_of(columns.begin(), columns.end(), reads_it)) {
      add_other_field(field, index, columns, source);
    }
  }
  return columns;
}

Result<std::vector<std::size_t>> find_point_fields(const std::vector<std::string>& names) {
  return catch_out_of_memory([&] {
    FileFields fields;
    for (const std::string& name : names) fields.push_back({{name}});
    return find_leading_fields(fields);
  });
}

std::vector<std::string> rounded_fields(const PointCloud& cloud) {
  const std::vector<double>& rounding = cloud.source.rounding;
  std::vector<std::string> parts;
  for (std::size_t field = 3; field < rounding.size(); ++field) {
    if (rounding[field] <= kHarmlessRounding) continue;
    parts.push_back(fmt::format("{} by up to {:.2g}", cloud.fields[field], rounding[field]));
  }
  return parts;
}

}  // namespace sightline::io
