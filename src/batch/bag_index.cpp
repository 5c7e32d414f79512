#include "batch/bag_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/stamps.hpp"

namespace sightline::io::batch {
namespace {

constexpr const char* kMissingCell = "missing";
constexpr const char* kLateCell = "late";

std::string tsv_cell(const std::string& text) {
  std::string cell;
  for (const char byte : text) cell.append(byte == '"' ? 2 : 1, byte);
  return cell.find_first_of("\t\r\n\"") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

BagIndex::BagIndex(const std::vector<SensorConfig>& sensors) : sensors_(sensors) {
  for (const SensorConfig& sensor : sensors) counts_.push_back({sensor.name});
}

void BagIndex::add(const std::string& table, const SourceFrame& frame, bool is_done) {
  Row row{
      fmt::format("{}\t{}\t{}\t{}", table, frame.stamp_ns ? std::to_string(*frame.stamp_ns) : "",
                  frame.log_time_ns, tsv_cell(frame.frame_id)),
      frame.stamp_ns,
      {},
      is_done};
  const std::int64_t frame_ns = frame.stamp_ns.value_or(0);
  for (std::size_t at = 0; at < sensors_.size(); ++at) {
    const auto scan = std::find_if(frame.scans.begin(), frame.scans.end(), [&](const Scan& each) {
      return each.sensor == sensors_[at].name;
    });
    if (scan == frame.scans.end()) {
      ++counts_[at].missing;
      row.scans.emplace_back(kMissingCell);
      continue;
    }
    const std::int64_t scan_ns = scan->stamp_ns.value_or(frame_ns);
    const bool is_late = std::abs(seconds_between(frame_ns, scan_ns)) > sensors_[at].max_offset;
    ++(is_late ? counts_[at].late : counts_[at].matched);
    row.scans.push_back(is_late ? kLateCell : std::to_string(scan_ns));
  }
  rows_.push_back(std::move(row));
}

void BagIndex::add(const UnusedScan& scan) {
  constexpr std::size_t kMostFramesBack = 1000;
  const auto counts = std::find_if(counts_.begin(), counts_.end(), [&](const SensorCounts& each) {
    return each.name == scan.sensor;
  });
  if (counts == counts_.end() || !scan.damage.ok()) return;
  ++(scan.is_late ? counts->late : counts->spare);
  if (!scan.is_late) return;
  const auto sensor = static_cast<std::size_t>(counts - counts_.begin());
  std::string* missed = nullptr;
  double nearest = sensors_[sensor].max_offset;
  for (std::size_t at = rows_.size() - std::min(rows_.size(), kMostFramesBack); at < rows_.size();
       ++at) {
    Row& row = rows_[at];
    const double apart = std::abs(seconds_between(row.stamp_ns.value_or(0), scan.stamp_ns));
    if (row.scans[sensor] != kMissingCell || apart > nearest) continue;
    nearest = apart;
    missed = &row.scans[sensor];
  }
  if (missed == nullptr) return;
  *missed = kLateCell;
  --counts->missing;
}

std::string BagIndex::text() const {
  std::string text = "file\tstamp_ns\tlog_time_ns\tframe_id\t";
  for (const SensorConfig& sensor : sensors_) text += tsv_cell("scan_" + sensor.name) + '\t';
  text += "status\n";
  for (const Row& row : rows_) {
    text += row.start + '\t';
    for (const std::string& scan : row.scans) text += scan + '\t';
    text += row.is_done ? "ok\n" : "failed\n";
  }
  return text;
}

}  // namespace sightline::io::batch
