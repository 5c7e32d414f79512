#include "io/clouds/cloud_builder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "core/bits.hpp"
#include "core/data_types.hpp"
#include "core/errors.hpp"
#include "core/point_access.hpp"
#include "io/text.hpp"

namespace sightline::io {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "cloud files are read as they lie");

/// Points are converted column by column, in blocks that stay in the nearest cache.
constexpr std::int64_t kBlockPoints = 256;
constexpr std::int64_t kChunkBytes = std::int64_t{1} << 16;

template <class T>
constexpr bool kFitsFloat = sizeof(T) < sizeof(float) || std::is_same_v<T, float>;

void note_rounding(double exact, float rounded, double& most) {
  most = std::max(most, std::abs(exact - rounded));  // A NaN leaves it as it is.
}

/// Looking a byte up is quicker than converting it.
constexpr std::array<float, 256> kByteValues = [] {
  std::array<float, 256> values{};
  for (std::size_t byte = 0; byte < values.size(); ++byte) values[byte] = static_cast<float>(byte);
  return values;
}();

/// Returns the most that rounding changed a value.
template <class T, bool BigEndian>
double widen_values(const char* from, std::int64_t step, std::int64_t count, float* to,
                    std::size_t width) {
  double rounding = 0;
  std::int64_t whole_rounding = 0;  // Of 32-bit integers, such as times, for which it is quicker.
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    auto bytes = load_unaligned<std::array<char, sizeof(T)>>(from + i * step);
    if constexpr (BigEndian) std::reverse(bytes.begin(), bytes.end());
    const T value = bit_cast<T>(bytes);
    float& rounded = to[i * width];
    if constexpr (std::is_same_v<T, std::uint8_t>) {
      rounded = kByteValues[value];
    } else {
      rounded = widen(value);
    }
    if constexpr (std::is_integral_v<T> && sizeof(T) == sizeof(float)) {
      const std::int64_t change = std::abs(static_cast<std::int64_t>(rounded) - value);
      whole_rounding = std::max(whole_rounding, change);
    } else if constexpr (!kFitsFloat<T>) {
      note_rounding(static_cast<double>(value), rounded, rounding);
    }
  }
  return std::max(rounding, static_cast<double>(whole_rounding));
}

/// Does nothing for a field that float32 holds exactly.
void copy_in_full(const FileField& field, const char* first, std::int64_t step, std::int64_t count,
                  double* to, std::size_t width) {
  visit_type(field.type, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (!kFitsFloat<T>) {
      for (std::int64_t i = 0; i < count; ++i) {
        auto bytes = load_unaligned<std::array<char, sizeof(T)>>(first + i * step);
        if (field.big_endian) std::reverse(bytes.begin(), bytes.end());
        to[i * width] = static_cast<double>(bit_cast<T>(bytes));
      }
    }
  });
}

template <std::size_t Run>
std::size_t copy_floats(const char* from, std::int64_t step, std::int64_t count, float* to,
                        std::size_t width) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * width, from + i * step, Run * sizeof(float));
  }
  return Run;
}

std::optional<float> parse_value(std::string_view word, DataType type, bool is_coordinate,
                                 double& rounding) {
  constexpr float kFarAway = 1 << 16;  // From here on, float32 has steps of 8 mm and more.
  if (type == DataType::kFloat32) {
    const std::optional<float> value = parse_real<float>(word);
    if (value && !(is_coordinate && std::abs(*value) >= kFarAway)) return value;
  }
  const std::optional<double> exact = parse_real<double>(word);
  if (!exact) return std::nullopt;
  const auto value = static_cast<float>(*exact);
  note_rounding(*exact, value, rounding);
  return value;
}

/// The text is the whole number, or the float32, that has the colour's bits.
std::optional<float> parse_colour(std::string_view word, DataType type, std::int64_t byte) {
  const std::optional<double> value = parse_number<double>(word);
  if (!value) return std::nullopt;
  auto bits = bit_cast<std::uint32_t>(static_cast<float>(*value));
  if (type != DataType::kFloat32) {
    if (!(std::abs(*value) < 0x1p32)) return std::nullopt;
    bits = static_cast<std::uint32_t>(static_cast<std::int64_t>(*value));
  }
  return static_cast<float>((bits >> (8 * byte)) & 0xFFU);
}

}  // namespace

Status check_point_count(double points) {
  if (points <= kMaxCloudPoints) return {};
  return invalid_argument("there are {:.0f} points, expected at most {}", points, kMaxCloudPoints);
}

std::string its_points(std::int64_t points) {
  return fmt::format("its {} point{}", points, points == 1 ? "" : "s");
}

Result<CloudBuilder> CloudBuilder::create(FileFields fields, std::int64_t points,
                                          std::string format, const CloudOptions& options) {
  SIGHTLINE_TRY(check_point_count(static_cast<double>(points)));
  CloudBuilder builder;
  builder.step_ = record_bytes(fields);
  if (builder.step_ > kMaxCloudHeaderBytes) {
    return invalid_argument("a point has {} bytes, expected at most {}", builder.step_,
                            kMaxCloudHeaderBytes);
  }
  Result<std::vector<CloudColumn>> columns =
      choose_columns(fields, options.missing_intensity.has_value(), builder.source());
  SIGHTLINE_TRY(columns.status());
  builder.words_ = record_values(fields);
  builder.fields_ = std::move(fields);
  builder.columns_ = *std::move(columns);
  builder.points_ = points;
  builder.missing_intensity_ = options.missing_intensity.value_or(0);
  builder.source().format = std::move(format);
  builder.source().rounding.resize(builder.columns_.size());
  for (const CloudColumn& column : builder.columns_) builder.cloud_.fields.push_back(column.name);
  const std::vector<std::string>& names = builder.cloud_.fields;
  if (const auto time = std::find_if(names.begin(), names.end(), is_time_field);
      time != names.end()) {
    builder.time_column_ = time - names.begin();
  }
  builder.find_places();
  return builder;
}

void CloudBuilder::find_places() {
  places_.resize(columns_.size() + 1);  // The last one ends a run.
  for (std::size_t index = columns_.size(); index-- > 0;) {
    const CloudColumn& column = columns_[index];
    if (!column.field) continue;
    Place& place = places_[index];
    for (std::size_t before = 0; before < *column.field; ++before) {
      place.field_byte += fields_[before].bytes();
      place.word += fields_[before].count;
    }
    const FileField& field = fields_[*column.field];
    if (field.kind == FieldKind::kColour) {
      place.part_byte = column.part;
      continue;
    }
    place.part_byte = column.part * field.value_bytes();
    place.word += column.part;
    if (field.type != DataType::kFloat32 || field.big_endian) continue;
    const Place& next = places_[index + 1];
    const std::int64_t end = place.field_byte + place.part_byte + field.value_bytes();
    place.plain_run = 1 + (next.field_byte + next.part_byte == end ? next.plain_run : 0);
  }
}

float* CloudBuilder::grow(std::int64_t count) {
  std::vector<float>& values = cloud_.values;
  const std::size_t held = values.size();
  values.reserve(points_ * columns_.size());
  values.resize(held + count * columns_.size());
  return values.data() + held;
}

void CloudBuilder::convert(std::size_t column, const char* first, std::int64_t step,
                           std::int64_t count, float* rows) {
  const std::size_t width = columns_.size();
  float* const to = rows + column;
  const std::optional<std::size_t> index = columns_[column].field;
  if (!index) {
    for (std::int64_t i = 0; i < count; ++i) to[i * width] = missing_intensity_;
    return;
  }
  const FileField& field = fields_[*index];
  const DataType type = field.kind == FieldKind::kColour ? DataType::kUint8 : field.type;
  const double rounding = visit_type(type, [&](auto zero) {
    using T = decltype(zero);
    return field.big_endian ? widen_values<T, true>(first, step, count, to, width)
                            : widen_values<T, false>(first, step, count, to, width);
  });
  source().rounding[column] = std::max(source().rounding[column], rounding);
  keep_times(column, first, step, count);
}

bool CloudBuilder::grow_precise() {
  constexpr double kMostMoved = 1e-3;
  const std::vector<double>& moved = source().rounding;
  if (std::max({moved[0], moved[1], moved[2]}) <= kMostMoved) return false;
  std::vector<double>& precise = cloud_.precise_values;
  precise.reserve(points_ * columns_.size());
  const float* const values = cloud_.values.data();
  precise.insert(precise.end(), values + precise.size(), values + cloud_.values.size());
  return true;
}

void CloudBuilder::keep_precise(std::size_t axis, const char* first, std::int64_t step,
                                std::int64_t count) {
  const FileField& field = fields_[columns_[axis].field.value_or(0)];
  const std::size_t width = columns_.size();
  double* const to = cloud_.precise_values.data() + (cloud_.size() - count) * width + axis;
  copy_in_full(field, first, step, count, to, width);
}

void CloudBuilder::keep_times(std::size_t column, const char* first, std::int64_t step,
                              std::int64_t count) {
  const FileField& field = fields_[columns_[column].field.value_or(0)];
  if (column != time_column_ || size_of(field.type) != sizeof(double)) return;
  std::vector<double>& times = cloud_.precise_times;
  times.reserve(points_);
  times.resize(times.size() + count);
  copy_in_full(field, first, step, count, times.data() + times.size() - count, 1);
}

void CloudBuilder::add_records(const char* records, std::int64_t count) {
  const std::size_t width = columns_.size();
  for (std::int64_t done = 0; done < count; done += kBlockPoints) {
    const std::int64_t block = std::min(count - done, kBlockPoints);
    float* const rows = grow(block);
    for (std::size_t column = 0; column < width;) {
      const Place& place = places_[column];
      const char* const first = records + done * step_ + place.field_byte + place.part_byte;
      if (place.plain_run >= 4) {
        column += copy_floats<4>(first, step_, block, rows + column, width);
      } else if (place.plain_run == 3) {
        column += copy_floats<3>(first, step_, block, rows + column, width);
      } else {
        convert(column++, first, step_, block, rows);
      }
    }
    if (!grow_precise()) continue;
    for (std::size_t axis = 0; axis < kIntensityField; ++axis) {
      keep_precise(axis, records + done * step_ + places_[axis].field_byte, step_, block);
    }
  }
}

Status CloudBuilder::read_records(CloudStream& stream) {
  SIGHTLINE_TRY(stream.require(static_cast<double>(points_ * step_), its_points(points_)));
  const std::int64_t chunk = (kChunkBytes + step_ - 1) / step_;
  const bool are_rows = places_[0].plain_run == columns_.size() &&
                        step_ == static_cast<std::int64_t>(columns_.size() * sizeof(float));
  for (std::int64_t done = 0; done < points_; done += chunk) {
    const std::int64_t count = std::min(points_ - done, chunk);
    if (are_rows) {
      SIGHTLINE_TRY(stream.take_into(grow(count), count * step_));
      continue;
    }
    const Result<std::string_view> records = stream.take(count * step_);
    SIGHTLINE_TRY(records.status());
    add_records(records->data(), count);
  }
  return {};
}

void CloudBuilder::add_planes(const char* planes) {
  for (std::int64_t done = 0; done < points_; done += kBlockPoints) {
    const std::int64_t block = std::min(points_ - done, kBlockPoints);
    float* const rows = grow(block);
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const Place& place = places_[column];
      const std::int64_t step = fields_[columns_[column].field.value_or(0)].bytes();
      convert(column, planes + place.field_byte * points_ + done * step + place.part_byte, step,
              block, rows);
    }
    if (!grow_precise()) continue;
    for (std::size_t axis = 0; axis < kIntensityField; ++axis) {
      const std::int64_t step = fields_[columns_[axis].field.value_or(0)].bytes();
      keep_precise(axis, planes + places_[axis].field_byte * points_ + done * step, step, block);
    }
  }
}

Result<PointCloud> CloudBuilder::finish_file(CloudStream& stream) {
  const Result<std::string_view> rest = stream.peek(kChunkBytes);
  SIGHTLINE_TRY(rest.status());
  // PCL pads files with zeros, and other writers end them with a byte or a line break.
  const auto is_content = [](unsigned char c) { return c > ' '; };
  if (stream.remaining() >= words_ && std::any_of(rest->begin(), rest->end(), is_content)) {
    source().ignored_bytes = stream.remaining();
    Words words;
    source().has_uncounted_points = is_text_
                                        ? stream.next_words(words).ok() &&
                                              static_cast<std::int64_t>(words.size()) == words_ &&
                                              parse_real<double>(words[0]).has_value()
                                        : stream.remaining() % step_ == 0;
  }
  return finish();
}

Status CloudBuilder::require_text(const CloudStream& stream) const {
  // Each value is at least a digit and a separator, which the last may lack.
  return stream.require(static_cast<double>(points_ * words_ * 2 - 1), its_points(points_));
}

Status CloudBuilder::next_text(CloudStream& stream, Words& words) const {
  SIGHTLINE_TRY(stream.next_words(words));
  if (!words.empty()) return {};
  return invalid_argument("its {} bytes hold {} points, expected {}: it is truncated",
                          stream.size(), cloud_.size(), points_);
}

Status CloudBuilder::add_text(const Words& words, std::int64_t line) {
  if (static_cast<std::int64_t>(words.size()) != words_) {
    return invalid_argument("line {}: point {} of {} has {} values, expected {}", line,
                            cloud_.size() + 1, points_, words.size(), words_);
  }
  cloud_.values.reserve(points_ * columns_.size());
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const CloudColumn& column = columns_[index];
    if (!column.field) {
      cloud_.values.push_back(missing_intensity_);
      continue;
    }
    const FileField& field = fields_[*column.field];
    const std::string_view word = words[places_[index].word];
    const std::optional<float> value =
        field.kind == FieldKind::kColour
            ? parse_colour(word, field.type, column.part)
            : parse_value(word, field.type, index < kIntensityField, source().rounding[index]);
    if (!value) {
      return invalid_argument("line {}: field {} is {}, expected a number", line,
                              excerpt(field.name), excerpt(word));
    }
    cloud_.values.push_back(*value);
    if (index == time_column_) {
      cloud_.precise_times.push_back(parse_real<double>(word).value_or(*value));
    }
  }
  is_text_ = true;
  if (!grow_precise()) return {};
  double* const point = &cloud_.precise_values[cloud_.values.size() - columns_.size()];
  for (std::size_t axis = 0; axis < kIntensityField; ++axis) {
    point[axis] = parse_real<double>(words[places_[axis].word]).value_or(point[axis]);
  }
  return {};
}

}  // namespace sightline::io
