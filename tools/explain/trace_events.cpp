#include "tools/explain/trace_events.hpp"

#include "tools/explain/parts.hpp"
#include "tools/output/packets.hpp"
#include "tools/report/writers.hpp"
#include "workloads/census.hpp"

namespace astra::tools {

using simulation::Span;
using simulation::Timeline;

namespace {

/// The format counts microseconds, and its viewers keep whole nanoseconds.
std::string as_microseconds(std::int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

/// Writes a timeline's events. Viewers give process 0 and thread 0 meanings of their own, and want
/// no thread's number twice, so a rank's tracks are threads that count on from its process's
/// number.
class EventWriter {
 public:
  explicit EventWriter(const Timeline& timeline) : timeline_{timeline} {
    for (const std::string& name : timeline.names) names_.push_back(json_string(name));
    std::uint32_t next = kNetwork + 1;
    for (const simulation::RankTimeline& rank : timeline.ranks) {
      processes_.push_back(next);
      next += size32(rank.tracks) + 1;
    }
  }

  void add_loads(std::span<const topologies::Axis> axes, Time step) {
    name_process(kNetwork, "network load");
    for (std::size_t axis = 0; axis < timeline_.load.size(); ++axis) {
      const std::vector<double>& load = timeline_.load[axis];
      if (load.empty()) continue;
      const std::string name = json_string(axes[axis].name);
      for (std::size_t slice = 0; slice <= load.size(); ++slice) {
        const Time at = scaled(step, static_cast<double>(slice) / static_cast<double>(load.size()));
        add(R"("ph":"C","pid":{},"ts":{},"name":{},"args":{{"% in use":{:.2f}}})", kNetwork,
            as_microseconds(whole_nanoseconds(at)), name,
            slice < load.size() ? 100 * load[slice] : 0.0);
      }
    }
  }

  void add_queues(const backends::NetworkCounters& counters) {
    constexpr std::size_t kMostQueues = 16;
    for (const backends::LinkCounters* link : congested_links(counters, kMostQueues)) {
      const std::string name = json_string("queue " + link_name(*link));
      const std::vector<float>& depths = link->queue_bytes;
      for (std::size_t slice = 0; slice <= depths.size(); ++slice) {
        add(R"("ph":"C","pid":{},"ts":{},"name":{},"args":{{"bytes":{:.0f}}})", kNetwork,
            as_microseconds(whole_nanoseconds(counters.slice * static_cast<std::int64_t>(slice))),
            name, slice < depths.size() ? depths[slice] : 0.0F);
      }
    }
  }

  void add_rank(std::uint32_t index) {
    const simulation::RankTimeline& rank = timeline_.ranks[index];
    const std::uint32_t process = processes_[index];
    name_process(process, rank_heading(rank));
    name_thread(process, process, "critical path");
    for (std::uint32_t track = 0; track < rank.tracks.size(); ++track) {
      name_thread(process, thread_of(index, track), rank.tracks[track]);
    }
    Time path_end{};
    for (const Span& span : rank.spans) {
      add_span(process, thread_of(index, span.track), name_of(span.kind, workloads::kOpKinds),
               span);
      if (!span.critical || span.end <= path_end) continue;
      // An operation may have started before the one that it then had to wait for had ended.
      Span on_path = span;
      on_path.start = std::max(span.start, path_end);
      path_end = span.end;
      add_span(process, process, "critical path", on_path);
    }
  }

  void add_arrow(std::size_t id, const simulation::Arrow& arrow) {
    const auto add_end = [&](std::string_view phase, std::uint32_t rank, const Span& span,
                             std::int64_t at) {
      add(R"("ph":"{}","bp":"e","pid":{},"tid":{},"ts":{},"id":{},"name":"message","cat":"send")",
          phase, processes_[rank], thread_of(rank, span.track), as_microseconds(at), id);
    };
    const Span& send = timeline_.ranks[arrow.from_rank].spans[arrow.from_span];
    const Span& receive = timeline_.ranks[arrow.to_rank].spans[arrow.to_span];
    // Each end belongs to the span around it, and a span's own end is outside it.
    add_end("s", arrow.from_rank, send, whole_nanoseconds(send.start));
    add_end("f", arrow.to_rank, receive,
            std::max(whole_nanoseconds(receive.start), whole_nanoseconds(receive.end) - 1));
  }

  [[nodiscard]] const std::string& events() const { return events_; }

 private:
  static constexpr std::uint32_t kNetwork = 1;

  template <typename... Values>
  void add(fmt::format_string<Values...> fields, Values&&... values) {
    events_ += events_.empty() ? "{" : ",\n{";
    events_ += fmt::format(fields, std::forward<Values>(values)...);
    events_ += '}';
  }

  [[nodiscard]] std::uint32_t thread_of(std::uint32_t rank, std::uint32_t track) const {
    return processes_[rank] + 1 + track;
  }

  void name_process(std::uint32_t process, std::string_view name) {
    add(R"("ph":"M","pid":{},"name":"process_name","args":{{"name":{}}})", process,
        json_string(name));
    add(R"("ph":"M","pid":{0},"name":"process_sort_index","args":{{"sort_index":{0}}})", process);
  }

  void name_thread(std::uint32_t process, std::uint32_t thread, std::string_view name) {
    add(R"("ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":{}}})", process, thread,
        json_string(name));
  }

  void add_span(std::uint32_t process, std::uint32_t thread, std::string_view category,
                const Span& span) {
    const std::int64_t start = whole_nanoseconds(span.start);
    const std::string size =
        span.size.count == 0 ? "" : fmt::format(R"(,"size_bytes":{})", span.size.count);
    add(R"("ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"name":{},"cat":"{}",)"
        R"("args":{{"critical":{}{}}})",
        process, thread, as_microseconds(start),
        as_microseconds(whole_nanoseconds(span.end) - start), names_[span.name], category,
        span.critical, size);
  }

  const Timeline& timeline_;
  std::vector<std::string> names_;        ///< The timeline's names, as JSON strings.
  std::vector<std::uint32_t> processes_;  ///< By position in the timeline's ranks.
  std::string events_;
};

}  // namespace

std::string trace_events(const simulation::Result& result) {
  const Timeline& timeline = result.explanation.timeline.value();
  const simulation::JobResult& job = result.jobs.front();
  EventWriter writer{timeline};
  writer.add_loads(result.explanation.axes, job.time());
  if (result.counters) writer.add_queues(*result.counters);
  for (std::uint32_t rank = 0; rank < timeline.ranks.size(); ++rank) writer.add_rank(rank);
  for (std::size_t id = 0; id < timeline.arrows.size(); ++id) {
    writer.add_arrow(id + 1, timeline.arrows[id]);
  }
  return fmt::format(R"({{"displayTimeUnit":"ns",)"
                     R"("otherData":{{"workload":{},"ranks":{},"ranks_shown":{},"complete":{}}},)"
                     "\n\"traceEvents\":[\n{}\n]}}\n",
                     json_string(job.name), job.ranks.size(), timeline.ranks.size(),
                     timeline.complete, writer.events());
}

}  // namespace astra::tools
