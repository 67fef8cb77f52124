#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "astra_core/units.hpp"
#include "topologies/topology.hpp"
#include "workloads/workload.hpp"

// Why the first job takes its time, and what would make it faster.

namespace astra::simulation {

/// What to work out beyond the critical path, the bound and the bottleneck, which always are.
struct Details {
  bool links = false;
  bool collectives = false;
  bool what_ifs = false;
  bool timeline = false;
  /// Ranks for the timeline. If empty: one of each class, as many as fit in `most_spans`.
  std::vector<Rank> ranks;
  std::size_t most_spans = 200'000;
};

struct NamedTime {
  std::string name;
  Time time{};
};

/// The chain of nodes, across ranks, in which each started when the one before it ended.
struct CriticalPath {
  // These add up to the step time.
  Time compute{};
  Time communication{};
  Time host{};
  Time pipeline_bubble{};  ///< Compute on the path while even the busiest rank waits.
  Time straggler{};        ///< What slow NPUs add, and work that a collective waited for.
  Time other{};            ///< Remote memory, and stated delays.

  // Longest first. Each of the first three adds up to `communication`, and the last to the step
  // time.
  std::vector<NamedTime> by_kind;  ///< A collective's kind, or "send".
  std::vector<NamedTime> by_group;
  std::vector<NamedTime> by_dimension;
  std::vector<NamedTime> by_operation;
};

struct Bottleneck {
  enum class Cause : std::uint8_t {
    compute,
    host,
    link,
    dimension,
    latency,
    straggler,
    bubble,
    memory
  };
  Cause cause = Cause::compute;
  std::string sentence;  ///< The cause in words, and what would help.
};

/// The step, simulated again with one thing changed.
struct WhatIf {
  std::string change;  ///< "twice the bandwidth on rail"
  Time time{};
};

/// A directed link that carried something, or a pool of parallel links.
struct LinkRow {
  std::string src;
  std::string dst;
  std::uint32_t axis = 0;
  Bandwidth bandwidth;
  double bytes = 0;  ///< Of all jobs.
  Time busy{};       ///< Bytes over bandwidth.
};

/// The collectives of one kind and size on one group.
struct CollectiveRow {
  std::string group;
  std::string name;  ///< Of the first such node.
  CollectiveKind kind{};
  std::uint32_t members = 0;
  Bytes size;
  std::string algorithm;
  std::int64_t count = 0;
  Time mean_time{};          ///< From the last member's start to the last one's end.
  Time time_alone{};         ///< On an idle network, with the members starting together.
  double bus_bandwidth = 0;  ///< At the mean time, in bytes a second.
};

struct Span {
  std::uint32_t name = 0;   ///< In `Timeline::names`.
  std::uint32_t track = 0;  ///< In `RankTimeline::tracks`. Spans on one track never overlap.
  workloads::OpKind kind{};
  bool critical = false;
  Time start{};
  Time end{};
  Bytes size;
};

struct RankTimeline {
  Rank rank = 0;
  std::uint32_t stands_for = 1;     ///< Ranks that behave just as it does, itself included.
  std::vector<std::string> tracks;  ///< "compute", "host", "stream 1", "receive 1"
  std::vector<Span> spans;          ///< By start.
};

/// From a send to its receive: positions in `Timeline::ranks`, and in their spans.
struct Arrow {
  std::uint32_t from_rank = 0;
  std::uint32_t from_span = 0;
  std::uint32_t to_rank = 0;
  std::uint32_t to_span = 0;
};

struct Timeline {
  std::vector<std::string> names;
  std::vector<RankTimeline>
      ranks;  ///< Ascending. Unless ranks were named, the last to finish is one.
  std::vector<Arrow> arrows;
  bool complete = true;  ///< Every rank of the job is shown, or stood for.
  /// By axis, and by equal slice of the step: the share of the axis's used links' bandwidth that is
  /// taken, with each collective's or send's bytes spread evenly over its time.
  std::vector<std::vector<double>> load;
};

/// A profile's recorded times beside the simulated ones, which shows how far to trust the rest.
struct RecordedTimes {
  struct Pair {
    Time recorded{};
    Time simulated{};
  };
  struct Step {
    std::string name;
    Pair time;
  };
  /// The collectives of one kind on groups of one size, each from its last member's start.
  struct Collectives {
    CollectiveKind kind{};
    std::uint32_t members = 0;
    std::int64_t count = 0;
    Bytes size;  ///< Of them all, as is the time.
    Pair time;
  };

  std::shared_ptr<const workloads::Recording> recording;
  Pair time;
  std::vector<Step> steps;
  std::vector<Collectives> collectives;  ///< Most recorded time first.
};

struct Explanation {
  CriticalPath critical_path;
  Time lower_bound{};
  Bottleneck bottleneck;
  std::vector<topologies::Axis> axes;
  std::vector<NpuId> npus;                ///< By rank.
  std::optional<RecordedTimes> recorded;  ///< Of a profile.

  // As `Details` asks.
  std::vector<WhatIf> what_ifs;  ///< Fastest first.
  std::vector<LinkRow> links;
  std::vector<CollectiveRow> collectives;  ///< Most time first.
  std::optional<Timeline> timeline;
};

}  // namespace astra::simulation
