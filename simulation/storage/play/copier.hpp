#pragma once

#include <cstdint>
#include <vector>

#include "simulation/storage/dataset.hpp"
#include "simulation/storage/play/devices.hpp"
#include "simulation/storage/play/holdings.hpp"

namespace astra::simulation::storage {

/// The tiering policy: it decides which files go to the local tiers, and runs the threads that copy
/// them.
class Copier {
 public:
  Copier(const Scenario& scenario, Devices& devices, Holdings& holdings);

  /// Notes that a file's first read from the last tier has returned. `has_all` says whether it
  /// covered the whole file.
  void trigger(std::uint32_t holding, bool has_all);
  /// Decides on the triggers of this instant, in order.
  void take_triggers() {
    if (!triggers_.empty()) decide();
  }
  /// Starts to copy all that fits of each node's share. Returns the number of files that do not
  /// fit.
  std::int64_t stage_in(const FileAssignment& assignment);

  /// Resumes a copy whose call has returned.
  void resume(std::uint32_t id);

  [[nodiscard]] bool is_idle() const { return unfinished_ == 0; }

 private:
  enum class Step : std::uint8_t { open_source, read, close_source, create, write, close, end };
  struct Job {
    std::uint32_t holding = 0;
    Step first = Step::read;
  };
  struct Copy {
    Job job;
    Place target;
    Step next = Step::read;
  };
  struct ThreadPool {
    std::uint32_t idle = 0;
    FifoLists<Job>::List queue;
  };

  [[nodiscard]] ThreadPool& pool_of(Place target);
  [[nodiscard]] Copy copy_for(Job job) const;
  void decide();
  void submit(Job job);

  const Scenario& scenario_;
  Devices& devices_;
  Holdings& holdings_;
  /// By node: whether it still places files. Under Monarch's policy, the first file that fits
  /// nowhere ends that for good.
  std::vector<std::uint8_t> is_placing_;
  std::vector<Job> triggers_;
  std::vector<ThreadPool> pools_;  ///< For each node: one a local tier, and the shared one.
  FifoLists<Job> queued_;
  Pool<Copy> copies_;  ///< One for each thread that works.
  std::int64_t unfinished_ = 0;
};

}  // namespace astra::simulation::storage
