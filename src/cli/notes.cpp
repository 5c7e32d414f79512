#include "cli/notes.hpp"

#include <fmt/format.h>

#include <map>

#include "io/text.hpp"

namespace sightline::cli {

void Notes::add(const std::filesystem::path& file, const std::string& text,
                const std::string& topic) {
  const std::lock_guard lock(mutex_);
  if (!told_.insert(topic.empty() ? text : topic).second) return;
  const std::string line = fmt::format("note: {}: {}", file.native(), text);
  progress_ != nullptr ? progress_->tell(line) : tell(line);
}

void Notes::add_losses(const std::filesystem::path& file, const io::BoxTable& table) {
  if (!table.ignored_columns.empty()) {
    add(file, "columns not read, and so not in the result: " + listed(table.ignored_columns));
  }
  if (table.centre_rounding > kHarmlessRounding) {
    add(file,
        fmt::format("rounding to float32 moves centres by up to {:.2g} m; subtract a local origin "
                    "from map coordinates first",
                    table.centre_rounding),
        "rounding");
  }
}

void Notes::add_missing_labels(const std::filesystem::path& file, const io::BoxTable& table) {
  if (table.size() == 0 || !table.candidates.labels.empty()) return;
  add(file, "there are no labels, so all boxes count as one class");
}

void Notes::add_similar_names(const std::filesystem::path& file, const io::BoxTable& table) {
  std::map<std::string, std::string> spellings;
  for (const std::string& name : table.class_names) {
    const auto [other, is_new] = spellings.emplace(io::lower_case(io::trimmed(name)), name);
    if (is_new) continue;
    add(file,
        fmt::format("the labels {} and {} count as separate classes", io::excerpt(other->second),
                    io::excerpt(name)),
        "spelling of " + other->first);
  }
}

}  // namespace sightline::cli
