// Where work runs: a back end, its stream and a thread count. Any thread may call anything here.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sightline/export.hpp"
#include "sightline/status.hpp"
#include "sightline/tensor.hpp"

namespace spdlog {
class logger;
}

namespace sightline {

inline constexpr int kMaxThreads = 256;

struct ContextOptions {
  /// "cpu", "cuda", "ascend" or "ascend-emulator". One that is not available is an error.
  std::string backend = "cpu";
  /// Which of the back end's devices, counted from 0.
  int device_index = 0;
  /// The caller's cudaStream_t or aclrtStream, which must outlive the context; null makes the
  /// context own one. Null on the CPU.
  void* stream = nullptr;
  /// Host threads, the calling one included: 1 to kMaxThreads. Results do not depend on it.
  int threads = 1;
  /// Receives warnings and, at debug level, each tiling. Null is silent.
  std::shared_ptr<spdlog::logger> logger;
};

/// Names the first option that breaks a rule. A back end that only another build has is valid
/// here, and fails in Context::create.
SIGHTLINE_API Status validate(const ContextOptions& options);

/// A cheap handle: copies share the back end, its stream and its threads, and every object made
/// from a context keeps it alive. Any number of threads may use one context at once.
class Context {
 public:
  /// The CPU, one thread, silent.
  SIGHTLINE_API Context();
  SIGHTLINE_API static Result<Context> create(const ContextOptions& options);

  SIGHTLINE_API std::string_view backend_name() const;
  /// Where this back end's operands must live.
  SIGHTLINE_API Device device() const;
  SIGHTLINE_API void* stream() const;
  SIGHTLINE_API int threads() const;
  /// The cores that a tiling spreads rows over: on the CPU, the threads.
  SIGHTLINE_API int cores() const;

  /// Waits for all work enqueued on the stream.
  SIGHTLINE_API Status synchronize() const;

 private:
  friend struct ContextAccess;
  struct State;
  explicit Context(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

/// What an object does with input beyond the capacity that it has reserved.
enum class Growth {
  kGrow,   ///< Allocates more.
  kFixed,  ///< Fails with StatusCode::kCapacityExceeded.
};

/// The names of the back ends in this build.
SIGHTLINE_API std::vector<std::string> available_backends();
/// The vector instructions that the CPU kernels use on this machine, such as "AVX2" or "NEON".
SIGHTLINE_API std::string_view cpu_instruction_set();
/// The library's version, such as "0.1.0".
SIGHTLINE_API std::string_view version();

}  // namespace sightline
