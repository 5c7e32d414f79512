// The jobs of a run, spread over threads.
#pragma once

#include <vector>

#include "cli/frame_runner.hpp"

namespace sightline::cli {

/// A pipeline for each thread, with its network. Fewer jobs than threads share them out.
Result<std::vector<Pipeline>> make_workers(const RunPlan& plan, std::size_t jobs);

/// Runs the plan's `pending` jobs until all are tried or a stop is requested, and reports failures.
/// It fails itself only if memory runs out between jobs.
Status run_jobs(const RunState& run, const std::vector<std::size_t>& pending,
                std::vector<Pipeline>& workers);

}  // namespace sightline::cli
