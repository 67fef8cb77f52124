#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/core.h>

namespace astra::testing {

/// Writes one rank's profile as Kineto does. Times are microseconds.
class ProfileText {
 public:
  explicit ProfileText(int rank = 0, int ranks = 1) : rank_{rank}, ranks_{ranks} {}

  int thread = 1;    ///< Of the host events that follow.
  double clock = 0;  ///< Added to the times that follow.

  ProfileText& event(std::string_view category, std::string_view name, int lane, double start,
                     double end, std::string_view args = "") {
    events_ += fmt::format(
        R"({}{{"ph": "X", "cat": "{}", "name": "{}", "pid": 9, "tid": {}, "ts": {:.3f}, )"
        R"("dur": {:.3f}, "args": {{{}}}}})",
        events_.empty() ? "" : ",\n", category, name, lane, clock + start, end - start, args);
    return *this;
  }
  ProfileText& op(std::string_view name, double start, double end, std::string_view args = "") {
    return event("cpu_op", name, thread, start, end, args);
  }
  ProfileText& step(int number, double start, double end) {
    return event("user_annotation", fmt::format("ProfilerStep#{}", number), thread, start, end);
  }
  ProfileText& call(std::string_view name, double start, double end) {
    return event("cuda_runtime", name, thread, start, end,
                 fmt::format(R"("correlation": {})", ++calls_));
  }
  /// The correlation of the last call.
  [[nodiscard]] int last_call() const { return calls_; }

  /// Work of the last call.
  ProfileText& work(std::string_view category, std::string_view name, int stream, double start,
                    double end, std::string_view args = "") {
    return event(category, name, stream, start, end,
                 fmt::format(R"("device": 0, "stream": {}, "correlation": {}{}{})", stream, calls_,
                             args.empty() ? "" : ", ", args));
  }
  /// Launched in the 10 us from `launch`.
  ProfileText& kernel(double launch, int stream, double start, double end,
                      std::string_view name = "gemm", std::string_view args = "") {
    return call("cudaLaunchKernel", launch, launch + 10)
        .work("kernel", name, stream, start, end, args);
  }
  ProfileText& nccl(double launch, int stream, double start, double end,
                    std::string_view args = "") {
    return kernel(launch, stream, start, end, "ncclDevKernel_Generic(ncclDevComm*)", args);
  }

  [[nodiscard]] const std::string& events() const { return events_; }
  [[nodiscard]] std::string text() const {
    return fmt::format(
        R"({{"schemaVersion": 1, "distributedInfo": {{"rank": {}, "world_size": {}}}, )"
        "\"traceEvents\": [\n{}\n], \"traceName\": \"t\"}}\n",
        rank_, ranks_, events_);
  }

 private:
  int rank_;
  int ranks_;
  int calls_ = 0;
  std::string events_;
};

/// The arguments of a collective of single bytes.
inline std::string comm_args(std::string_view name, std::int64_t input, std::int64_t output,
                             std::string_view group, std::string_view ranks, int size) {
  return fmt::format(R"("Collective name": "{}", "In msg nelems": {}, "Out msg nelems": {}, )"
                     R"("dtype": "Byte", "Process Group Name": "{}", "Process Group Ranks": "{}", )"
                     R"("Group size": {})",
                     name, input, output, group, ranks, size);
}

}  // namespace astra::testing
