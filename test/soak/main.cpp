// Many frames through pipelines on several threads. It exits with 1 unless warm frames allocate
// nothing, after a change of settings too, memory stays flat, each frame gives what it gives alone,
// and want of memory is a status.
#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <future>
#include <map>
#include <numeric>
#include <optional>

#include "test/soak/driver.hpp"
#include "test/soak/heap.hpp"
#include "test/soak/starvation.hpp"

namespace sightline::soak {
namespace {

constexpr std::string_view kUsage =
    "usage: sightline_soak [--frames N] [--threads 1..64] [--seed N] "
    "[--inject allocation|leak|stale]\n";
/// The kernel may gather small pages into huge ones at any time.
constexpr std::int64_t kResidentSlack = 4 << 20;
/// Stages that are made anew get other blocks from malloc, some of them rounded up to pages.
constexpr std::int64_t kChangeSlack = 1 << 20;
/// A round changes every pipeline's settings twice.
constexpr std::int64_t kFramesPerRoundOfChanges = 5000;

struct Settings {
  /// At least this many: each pipeline also sees every frame of its deck.
  std::int64_t frames = 100'000;
  std::int64_t threads = 4;
  std::int64_t seed = 1;
  Fault fault = Fault::kNone;
};

bool parse_number(std::string_view text, std::int64_t least, std::int64_t most,
                  std::int64_t& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() && number >= least &&
         number <= most;
}

std::optional<Settings> parse_flags(int count, char** arguments) {
  const option flags[] = {{"frames", required_argument, nullptr, 'f'},
                          {"threads", required_argument, nullptr, 't'},
                          {"seed", required_argument, nullptr, 's'},
                          {"inject", required_argument, nullptr, 'i'},
                          {}};
  const std::map<std::string_view, Fault> faults{
      {"allocation", Fault::kAllocation}, {"leak", Fault::kLeak}, {"stale", Fault::kStale}};
  Settings settings;
  for (int flag = 0; (flag = getopt_long(count, arguments, "", flags, nullptr)) != -1;) {
    if (flag == 'f' && parse_number(optarg, 1, INT32_MAX, settings.frames)) continue;
    if (flag == 't' && parse_number(optarg, 1, 64, settings.threads)) continue;
    if (flag == 's' && parse_number(optarg, 0, INT64_MAX, settings.seed)) continue;
    if (flag != 'i' || faults.count(optarg) == 0) return std::nullopt;
    settings.fault = faults.at(optarg);
  }
  return optind == count ? std::optional(settings) : std::nullopt;
}

template <class Work>
auto on_new_thread(Work work) {
  return std::async(std::launch::async, [work] {
    claim_thread();
    return work();
  });
}

struct Footprint {
  std::int64_t live = 0;
  std::int64_t resident = 0;
};

/// Calls play(driver, its number) for all drivers at once, and measures what they leave.
template <class Play>
Footprint play_all(std::vector<Driver>& drivers, const Play& play) {
  {
    std::vector<std::future<void>> running;
    running.reserve(drivers.size());
    for (Driver& driver : drivers) {
      running.push_back(on_new_thread([&] { play(driver, &driver - drivers.data()); }));
    }
    for (std::future<void>& thread : running) thread.get();
  }
  return {live_bytes(), process_memory().resident_bytes};
}

class Report {
 public:
  void check(bool holds, std::string_view topic, const std::string& figures) {
    fmt::print("{:7}{:17}{}\n", holds ? "ok" : "FAILED", topic, figures);
    std::fflush(stdout);
    passed_ = passed_ && holds;
  }
  bool passed() const { return passed_; }

 private:
  bool passed_ = true;
};

void check_frames(const std::vector<Driver>& drivers, Report& report) {
  Tally tally;
  for (const Driver& driver : drivers) tally += driver.tally();
  const auto [plain, empty, nan_ridden, oversized, malformed] = tally.frames;
  const std::int64_t frames = std::accumulate(tally.frames.begin(), tally.frames.end(), 0L);
  fmt::print("{} frames: {} plain, {} empty, {} NaN-ridden, {} oversized, {} malformed\n", frames,
             plain, empty, nan_ridden, oversized, malformed);
  report.check(tally.wrong == 0, "results",
               fmt::format("{} differ from their result alone; {} detections, {} refusals",
                           tally.wrong, tally.detections, tally.refused));
  report.check(tally.warm_that_allocated == 0, "warm frames",
               fmt::format("{} of {} allocate", tally.warm_that_allocated, tally.warm));
  report.check(tally.changes_with_effect > 0, "live changes",
               fmt::format("{}, of which {} show in the next frame", tally.changes,
                           tally.changes_with_effect));
}

void check_starvation(const std::vector<Workload>& workloads, const Context& context,
                      Report& report) {
  const StarvationTally tally = on_new_thread([&] { return starve(workloads, context); }).get();
  report.check(
      tally.wrong == 0 && tally.contexts_refused > 0 &&
          tally.out_of_memory > tally.contexts_refused,
      "out of memory",
      fmt::format("{} calls go wrong under {} limits; {} say so, {} of them starting threads",
                  tally.wrong, tally.limits, tally.out_of_memory, tally.contexts_refused));
}

bool run_soak(const Settings& settings) {
  const std::int64_t threads = settings.threads;
  const auto deck_size =
      static_cast<int>(std::clamp<std::int64_t>(settings.frames / threads / 100, kLeastDeck, 250));
  fmt::print("--seed {} --threads {}, with decks of {} frames\n", settings.seed, threads,
             deck_size);
  const std::vector<Workload> workloads = make_workloads(deck_size, settings.seed);
  const Context shared = context_with(3);
  std::vector<Driver> drivers;
  drivers.reserve(threads);
  for (int number = 0; number < threads; ++number) {
    drivers.emplace_back(number, workloads, shared, settings.fault, settings.seed);
  }

  const std::int64_t pool_before = pool_allocations();
  const Footprint early =
      play_all(drivers, [](Driver& driver, std::int64_t /*number*/) { driver.play_every_frame(); });
  const std::int64_t rest = settings.frames - threads * deck_size * Driver::kPipelinesPerWorkload *
                                                  static_cast<std::int64_t>(workloads.size());
  const Footprint late = play_all(drivers, [&](Driver& driver, std::int64_t number) {
    driver.play_at_random((rest + number) / threads);
  });
  const Footprint changed_once = play_all(
      drivers, [](Driver& driver, std::int64_t /*number*/) { driver.play_with_changes(); });
  const Footprint changed_often = play_all(drivers, [&](Driver& driver, std::int64_t /*number*/) {
    for (std::int64_t round = settings.frames / kFramesPerRoundOfChanges; round > 0; --round) {
      driver.play_with_changes();
    }
  });
  const std::int64_t in_pools = pool_allocations() - pool_before;

  Report report;
  check_frames(drivers, report);
  report.check(in_pools == 0, "pool threads", fmt::format("{} allocations", in_pools));
  report.check(late.live <= early.live, "live heap",
               fmt::format("{} bytes early, {} late", early.live, late.live));
  report.check(changed_often.live <= changed_once.live + kChangeSlack, "heap in changes",
               fmt::format("{} bytes early, {} late", changed_once.live, changed_often.live));
  if (is_sanitized()) {
    fmt::print("Resident memory and RLIMIT_AS are not tried under a sanitizer.\n");
    return report.passed();
  }
  report.check(late.resident <= early.resident + kResidentSlack, "resident memory",
               fmt::format("{} KiB early, {} late", early.resident >> 10, late.resident >> 10));
  check_starvation(workloads, shared, report);
  return report.passed();
}

}  // namespace
}  // namespace sightline::soak

int main(int count, char** arguments) try {
  sightline::soak::claim_thread();
  const auto settings = sightline::soak::parse_flags(count, arguments);
  if (settings) return sightline::soak::run_soak(*settings) ? 0 : 1;
  std::fputs(sightline::soak::kUsage.data(), stderr);
  return 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "sightline_soak: %s\n", error.what());
  return 1;
}
