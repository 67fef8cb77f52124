#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// Keeps one of each distinct program. Threads may share it.
class ProgramPool {
 public:
  /// The pool's program that equals this one.
  [[nodiscard]] std::shared_ptr<Program> intern(Program program);

 private:
  std::mutex mutex_;
  std::multimap<std::uint64_t, std::shared_ptr<Program>> by_hash_;
};

}  // namespace astra::workloads
