#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/units.hpp"
#include "astra_core/warnings.hpp"

namespace astra::simulation::storage {

/// The calls made on a tier, over all nodes. Each counts when it is issued.
struct TierUse {
  /// The reads of readers and copies. Under mmap, a fetch of pages is one read.
  std::int64_t reads = 0;
  std::int64_t read_bytes = 0;
  std::int64_t copy_read_bytes = 0;  ///< Of `read_bytes`, those that copies read.
  std::int64_t cached_bytes = 0;     ///< Of the readers' bytes, those that the page cache had.
  std::int64_t writes = 0;
  std::int64_t written_bytes = 0;
  std::int64_t opens = 0;
  std::int64_t closes = 0;
  std::int64_t stats = 0;
  std::int64_t maps = 0;
  /// The reads and writes of readers and copies that the page cache served, and not the device.
  std::int64_t memory_calls = 0;
  std::int64_t memory_bytes = 0;

  [[nodiscard]] std::int64_t reader_bytes() const { return read_bytes - copy_read_bytes; }
  [[nodiscard]] std::int64_t metadata_operations() const { return opens + closes + stats + maps; }
  [[nodiscard]] std::int64_t operations() const { return reads + writes + metadata_operations(); }

  TierUse& operator+=(const TierUse& more);
  friend bool operator==(const TierUse&, const TierUse&) = default;
};

/// An epoch, the start-up before the first, or a whole run.
struct Period {
  Time time{};
  Time compute{};
  std::int64_t steps = 0;
  /// The time and the compute that count towards utilisation. As in MLPerf Storage they omit
  /// each epoch's first step, unless it is the only one.
  Time steady_time{};
  Time steady_compute{};
  /// The other jobs' share of the last tier, integrated over the period.
  double others_seconds = 0;
  std::vector<TierUse> tiers;

  [[nodiscard]] Time stall() const { return time - compute; }
  [[nodiscard]] double utilization() const;
  /// The share of the readers' bytes that did not come from the last tier's device.
  [[nodiscard]] double hit_rate() const;

  Period& operator+=(const Period& more);
};

/// What a tier holds when the run ends, over all nodes. A file counts once it has been written.
struct TierContent {
  std::int64_t files = 0;
  Bytes bytes;
  Bytes fullest;  ///< The most that any one node ever held or reserved.
  std::int64_t evictions = 0;
};

/// One point of a run's timeline: the running totals at one time.
struct TimelinePoint {
  Time time{};
  Time compute{};
  double pfs_bytes = 0;  ///< The bytes that the last tier's device has delivered.
  std::int64_t pfs_operations = 0;
  double others_seconds = 0;  ///< The other jobs' share of the last tier, integrated over time.
};

/// The statistics of one time over several runs.
struct Spread {
  Time mean{};
  Time deviation{};
  Time least{};
  Time most{};
};

struct StorageResult {
  Bytes dataset_size;
  Period startup;  ///< Monarch's scan, or staging.
  std::vector<Period> epochs;
  Period total;
  std::vector<TierContent> contents;    ///< For each tier.
  std::vector<TimelinePoint> timeline;  ///< From zero to the end, evenly spaced but for the last.

  // These two are filled in if there are several runs. All the above is of the first run.
  std::vector<Spread> epoch_spreads;
  Spread total_spread;

  Warnings warnings;  ///< These include the scenario's warnings.
};

}  // namespace astra::simulation::storage
