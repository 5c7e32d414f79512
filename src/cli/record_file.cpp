#include "cli/record_file.hpp"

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
      record.outputs.insert(name);
    } else if (FinishedJob job; lines >> job.fingerprint >> job.batch >> job.bytes) {
      if (job.batch >= 1 && job.batch <= kMaxBatchFrames && job.bytes >= 0)
        record.finished[name] = job;
    }
  }
  return record;
}

std::string record_lines(const RecordFile& record) {
  std::string text;
  for (const auto& [key, value] : record.settings) {
    text += fmt::format("setting {} {}\n", in_quotes(key), in_quotes(value));
  }
  for (const std::string& name : record.outputs)
    text += fmt::format("output {}\n", in_quotes(name));
  for (const auto& [name, job] : record.finished) {
    text +=
        fmt::format("done {} {} {} {}\n", in_quotes(name), job.fingerprint, job.batch, job.bytes);
  }
  return text;
}

}  // namespace sightline::cli
