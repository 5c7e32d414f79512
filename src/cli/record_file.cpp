#include "cli/record_file.hpp"

#include <sys/stat.h>

#include <iomanip>
#include <sstream>

#include "cli/inputs.hpp"
#include "io/file.hpp"

namespace sightline::cli {
namespace {

std::string in_quotes(const std::string& text) {
  std::ostringstream stream;
  stream << std::quoted(text);
  return stream.str();
}

}  // namespace

// A line that a kill cut short ends the reading, or gives a size that does not fit.
Result<RecordFile> read_record(const std::filesystem::path& folder) {
  constexpr std::int64_t kLargestRecord = std::int64_t{4} << 30;
  const std::filesystem::path path = folder / kRecordName;
  RecordFile record;
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return record;
  const Result<std::string> text =
      io::on_file(path, [&] { return io::read_file(path, kLargestRecord); });
  SIGHTLINE_TRY(text.status());
  std::istringstream lines(*text);
  for (std::string word, name; lines >> word >> std::quoted(name);) {
    if (word == "setting") {
      lines >> std::quoted(record.settings[name]);
    } else if (word == "output") {
      if (std::string stamp; lines >> std::quoted(stamp)) record.outputs[name] = stamp;
    } else if (FinishedJob job; lines >> job.fingerprint >> job.batch >> job.bytes) {
      if (job.batch >= 1 && job.batch <= kMaxBatchFrames && job.bytes >= 0)
        record.finished[name] = job;
    }
  }
  return record;
}

std::string stamp_of(const std::filesystem::path& file) {
  struct stat status {};
  stat(file.c_str(), &status);  // A missing file gets zeros.
  return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

std::set<std::string> unchanged_outputs(const std::filesystem::path& folder) {
  const Result<RecordFile> record = read_record(folder);
  if (!record.ok()) return {};  // Every file then counts as the user's own.
  std::set<std::string> names;
  for (const auto& [name, stamp] : record->outputs) {
    if (stamp.empty() || stamp == stamp_of(folder / name)) names.insert(name);
  }
  return names;
}

std::string record_lines(const RecordFile& record) {
  std::string text;
  for (const auto& [key, value] : record.settings) {
    text += fmt::format("setting {} {}\n", in_quotes(key), in_quotes(value));
  }
  for (const auto& [name, stamp] : record.outputs) {
    text += fmt::format("output {} {}\n", in_quotes(name), in_quotes(stamp));
  }
  for (const auto& [name, job] : record.finished) {
    text +=
        fmt::format("done {} {} {} {}\n", in_quotes(name), job.fingerprint, job.batch, job.bytes);
  }
  return text;
}

}  // namespace sightline::cli
