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

/// The optional parts of an explanation. The critical path, the lower bound and the bottleneck are
/// always worked out.
struct Details {
  bool links = false;
  bool collectives = false;
  bool what_ifs = false;
  bool timeline = false;
  /// The ranks that the timeline shows. If empty, it shows one of each class of like ranks, as far
  /// as they fit in `most_spans`.
  std::vector<Rank> ranks;
  std::size_t most_spans = 200'000;
};

struct NamedTime {
  std::string name;
  Time time{};
};

/// The chain of operations, across ranks, in which each started when the one before it ended.
struct CriticalPath {
  // These add up to the step time.
  Time compute{};
  Time communication{};
  Time host{};
  Time pipeline_bubble{};  ///< Compute on the path while even the busiest rank waits.
  Time straggler{};        ///< What slow NPUs add, and work that a collective waited for.
  Time other{};            ///< Remote memory, and stated delays.

  // Each list has its longest entry first. The first three each add up to `communication`, and
  // `by_operation` adds up to the step time.
  std::vector<NamedTime> by_kind;  ///< A collective's kind, or "send".
  std::vector<NamedTime> by_group;
  std::vector<NamedTime> by_dimension;
  std::vector<NamedTime> by_operation;
};

/// What limits the step most.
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
  double bytes = 0;  ///< The payload of all jobs.
  Time busy{};       ///< Bytes over bandwidth.
};

/// The collectives of one kind and size on one communicator.
struct CollectiveRow {
  std::string group;
  std::string name;  ///< The name of the first such operation.
  CollectiveKind kind{};
  std::uint32_t members = 0;
  Bytes size;
  std::string algorithm;
  std::int64_t count = 0;
  Time mean_time{};  ///< From the last member's start to the last one's end.
  /// The isolated time: on an idle network, with the ranks starting together.
  Time time_alone{};
  double bus_bandwidth = 0;  ///< At the mean time, in bytes a second.
};

/// One operation, or one message, on a timeline.
struct Span {
  std::uint32_t name = 0;  ///< An index into `Timeline::names`.
  /// An index into `RankTimeline::tracks`. Spans on one track never overlap.
  std::uint32_t track = 0;
  workloads::OpKind kind{};
  bool critical = false;
  Time start{};
  Time end{};
  Bytes size;
};

struct RankTimeline {
  Rank rank = 0;
  std::uint32_t stands_for = 1;     ///< The ranks that behave as this one does, itself included.
  std::vector<std::string> tracks;  ///< "compute", "host", "stream 1", "receive 1"
  std::vector<Span> spans;          ///< In order of their starts.
};

/// An arrow from a send to its receive, as indices into `Timeline::ranks` and their spans.
struct Arrow {
  std::uint32_t from_rank = 0;
  std::uint32_t from_span = 0;
  std::uint32_t to_rank = 0;
  std::uint32_t to_span = 0;
};

/// What some ranks did, and when.
struct Timeline {
  std::vector<std::string> names;
  /// In ascending order. Unless the user named ranks, they include the last to finish.
  std::vector<RankTimeline> ranks;
  std::vector<Arrow> arrows;
  bool complete = true;  ///< Whether every rank of the job is shown, or has a like rank shown.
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
    Bytes size;  ///< The sum over all of them, as is `time`.
    Pair time;
  };

  std::shared_ptr<const workloads::Recording> recording;
  Pair time;
  std::vector<Step> steps;
  std::vector<Collectives> collectives;  ///< Most recorded time first.
};

/// The analysis of the first job's time.
struct Explanation {
  CriticalPath critical_path;
  Time lower_bound{};
  Bottleneck bottleneck;
  std::vector<topologies::Axis> axes;
  std::vector<NpuId> npus;                ///< By rank.
  std::optional<RecordedTimes> recorded;  ///< Present if the workload is a profile.

  // The rest are filled in if `Details` asks for them.
  std::vector<WhatIf> what_ifs;  ///< Fastest first.
  std::vector<LinkRow> links;
  std::vector<CollectiveRow> collectives;  ///< Most time first.
  std::optional<Timeline> timeline;
};

}  // namespace astra::simulation
