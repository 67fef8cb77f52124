#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <unordered_map>

#include <fmt/format.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "workloads/kineto/event_stream.hpp"
#include "workloads/kineto/events.hpp"
#include "workloads/kineto/vocabulary.hpp"

namespace astra::workloads::kineto {
namespace {

namespace dom = simdjson::dom;
using MaybeValue = std::optional<dom::element>;

/// Microseconds from 1970 to past the year 2090. Sums of such times still fit in nanoseconds.
constexpr double kLatestMicros = 4e15;
constexpr double kLongestMicros = 1e12;
/// The most elements of a tensor, which is more than any memory holds.
constexpr std::int64_t kMostElements = std::int64_t{1} << 48U;

std::string_view text_of(MaybeValue value) {
  std::string_view text;
  return value && value->get(text) == simdjson::SUCCESS ? text : std::string_view{};
}

/// Tools that rewrite profiles turn integers into "7", "stream 7" and 7.0.
std::int64_t integer_of(MaybeValue value) {
  std::int64_t whole = kUnknown;
  if (!value || value->get(whole) == simdjson::SUCCESS) return whole;
  if (double real = 0; value->get(real) == simdjson::SUCCESS) {
    return std::abs(real) < 0x1p62 ? static_cast<std::int64_t>(real) : kUnknown;
  }
  const std::string_view text = text_of(value);
  const std::string_view last_word = text.substr(text.rfind(' ') + 1);
  std::from_chars(last_word.data(), last_word.data() + last_word.size(), whole);
  return whole;
}

std::int64_t count_of(MaybeValue value, std::int64_t most) {
  const std::int64_t count = integer_of(value);
  return count < 0 || count > most ? kUnknown : count;
}

/// The text of a list or a name, whether or not it is in quotes.
std::string printed(MaybeValue value) {
  if (!value || value->is_string()) return std::string{text_of(value)};
  return value->is_null() ? "" : simdjson::minify(*value);
}

MaybeValue member(MaybeValue object, std::string_view key) {
  dom::element value;
  return object && (*object)[key].get(value) == simdjson::SUCCESS ? MaybeValue{value}
                                                                  : std::nullopt;
}

std::vector<dom::element> items_of(MaybeValue value) {
  std::vector<dom::element> items;
  if (dom::array list; value && value->get(list) == simdjson::SUCCESS) {
    for (const dom::element item : list) items.push_back(item);
  }
  return items;
}

/// Reads microseconds as nanoseconds. The fraction is scaled apart, since a double holds a
/// profile's microseconds but not its nanoseconds.
std::optional<Nanos> nanos_of(MaybeValue value, double most) {
  double micros = 0;
  if (!value || value->get(micros) != simdjson::SUCCESS) {
    const std::string_view text = text_of(value);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), micros);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  }
  if (!(std::abs(micros) <= most)) return std::nullopt;
  const auto whole = static_cast<Nanos>(micros);
  return (whole * 1000) + std::llround((micros - static_cast<double>(whole)) * 1000);
}

CommArguments recorded_arguments(MaybeValue args) {
  const std::int64_t peer = std::max(count_of(member(args, "Dst Rank"), kMaxNpus),
                                     count_of(member(args, "Src Rank"), kMaxNpus));
  return {.operation = printed(member(args, "Collective name")),
          .input = count_of(member(args, "In msg nelems"), kMostElements),
          .output = count_of(member(args, "Out msg nelems"), kMostElements),
          .element_bytes = element_bytes_of(text_of(member(args, "dtype"))),
          .input_splits = printed(member(args, "In split size")),
          .rank = count_of(member(args, "Rank"), kMaxNpus),
          .peer = peer,
          .sequence = count_of(member(args, "Seq"), kMostElements),
          .group = {.name = printed(member(args, "Process Group Name")),
                    .description = printed(member(args, "Process Group Description")),
                    .size = count_of(member(args, "Group size"), kMaxNpus),
                    .ranks = printed(member(args, "Process Group Ranks")),
                    .first = count_of(member(args, "Global rank start"), kMaxNpus),
                    .stride = count_of(member(args, "Global rank stride"), kMaxNpus)}};
}

/// The inputs of a span such as "nccl:all_reduce", which may be tensors of several types.
CommArguments labelled_arguments(std::string_view name, MaybeValue args) {
  CommArguments arguments{.operation = std::string{name}};
  const MaybeValue dims = member(args, "Input Dims");
  const auto shapes = items_of(dims ? dims : member(args, "Input dims"));
  const auto types = items_of(member(args, "Input type"));
  if (shapes.empty() || shapes.size() != types.size()) return arguments;
  double bytes = 0;
  for (std::size_t tensor = 0; tensor < shapes.size(); ++tensor) {
    auto size = static_cast<double>(element_bytes_of(text_of(types[tensor])));
    if (size < 0) return arguments;
    for (const dom::element side : items_of(shapes[tensor])) {
      const std::int64_t length = count_of(side, kMostElements);
      if (length == kUnknown) return arguments;
      size *= static_cast<double>(length);
    }
    bytes += size;
  }
  if (bytes <= static_cast<double>(kMostElements)) {
    arguments.input = static_cast<std::int64_t>(bytes);
    arguments.element_bytes = 1;
  }
  return arguments;
}

/// The fields of a complete event ("ph": "X") of a category that is kept.
struct RawEvent {
  Category category = Category::ignored;
  std::string_view name;
  MaybeValue start;
  MaybeValue duration;
  MaybeValue process;
  MaybeValue thread;
  MaybeValue args;
};

/// Returns false as soon as the event is known to be of no use, as most are.
bool take_fields(dom::object object, RawEvent& event) {
  bool is_complete = false;
  for (const auto [key, value] : object) {
    if (key == "ph") {
      is_complete = text_of(value) == "X";
      if (!is_complete) return false;
    } else if (key == "cat") {
      event.category = category_named(text_of(value));
      if (event.category == Category::ignored) return false;
    } else if (key == "name") {
      event.name = text_of(value);
    } else if (key == "pid") {
      event.process = value;
    } else if (key == "tid") {
      event.thread = value;
    } else if (key == "ts") {
      event.start = value;
    } else if (key == "dur") {
      event.duration = value;
    } else if (key == "args") {
      event.args = value;
    }
  }
  return is_complete && event.category != Category::ignored;
}

class EventCollector {
 public:
  explicit EventCollector(const std::string& path) : stream_{path}, file_{.path = path} {}

  ProfileFile read() {
    while (const auto batch = stream_.next_batch()) {
      for (const dom::element item : *batch) {
        dom::object object;
        RawEvent event;
        if (item.get(object) == simdjson::SUCCESS && take_fields(object, event)) add(event);
      }
    }
    for (auto& [rank, open] : ranks_) file_.ranks.push_back(std::move(open.events));
    read_header(stream_.rest_of_document());
    return std::move(file_);
  }

 private:
  struct OpenRank {
    RankEvents events;
    std::map<std::int64_t, std::uint32_t> threads;
    std::map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> streams;
    std::uint32_t kept = 0;
  };
  /// A profile has few distinct names, so each is stored and looked into once.
  struct KnownName {
    std::uint32_t number = 0;
    std::optional<CallKind> call;
    std::optional<ActivityKind> op;
  };
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  void add(const RawEvent& event) {
    OpenRank* const rank = rank_of(event);
    if (rank == nullptr) return;
    const Interval time = time_of(event);
    if (++rank->kept > kMaxOps / 4) {
      refuse(fmt::format("a rank passes the limit of {} events", kMaxOps / 4),
             "record fewer steps");
    }
    switch (event.category) {
      case Category::host_op:
      case Category::annotation:
        add_span(*rank, event, time);
        break;
      case Category::call:
        add_call(*rank, event, time);
        break;
      case Category::sync:
        add_sync(*rank, event);
        break;
      default:
        add_op(*rank, event, time);
        break;
    }
  }

  /// The event's rank, or null if it has none. A merged file has no header, and gives every event a
  /// rank.
  OpenRank* rank_of(const RawEvent& event) {
    if (ranks_.empty()) is_merged_ = member(event.args, "rank").has_value();
    Rank rank = kNone;
    if (is_merged_) {
      const std::int64_t number = count_of(member(event.args, "rank"), kMaxNpus - 1);
      if (number == kUnknown) return nullptr;
      rank = static_cast<Rank>(number);
    }
    OpenRank& open = ranks_[rank];
    open.events.rank = rank;
    return &open;
  }

  [[nodiscard]] Interval time_of(const RawEvent& event) const {
    const auto start = nanos_of(event.start, kLatestMicros);
    const auto duration = nanos_of(event.duration, kLongestMicros);
    if (!start || !duration) {
      refuse(
          fmt::format("the event {} has no usable {}", excerpt(event.name), start ? "dur" : "ts"),
          "ts and dur are numbers of microseconds; if a tool rewrote the file, use the original");
    }
    // Older profilers give an event that had not ended a negative duration.
    return {*start, *start + std::max<Nanos>(*duration, 0)};
  }

  void add_span(OpenRank& rank, const RawEvent& event, Interval time) {
    RankEvents& events = rank.events;
    const std::uint32_t thread = thread_of(rank, event);
    const bool is_label = event.name.starts_with("nccl:");
    if (is_label || event.name == "record_param_comms") {
      events.comm_spans.push_back({time, thread, size32(events.arguments), is_label});
      events.arguments.push_back(is_label ? labelled_arguments(event.name, event.args)
                                          : recorded_arguments(event.args));
    } else if (event.name.starts_with("ProfilerStep#")) {
      events.steps.push_back({time, thread, known(event.name).number});
    } else if (event.category == Category::host_op) {
      events.operators.push_back({time, thread, known(event.name).number});
    } else {
      events.annotated = {std::min(events.annotated.start, time.start),
                          std::max(events.annotated.end, time.end)};
    }
  }

  void add_call(OpenRank& rank, const RawEvent& event, Interval time) {
    const std::int64_t process = integer_of(event.process);
    if (rank.events.calls.empty()) rank.events.process = process;
    if (process != rank.events.process) {
      refuse("the file mixes the events of several processes, and does not say whose rank each is",
             "give the folder of the ranks' own files, or merge them with a \"rank\" in each "
             "event's args");
    }
    KnownName& name = known(event.name);
    if (!name.call) name.call = call_named(event.name);
    rank.events.calls.push_back(
        {time, integer_of(member(event.args, "correlation")), thread_of(rank, event), *name.call});
  }

  void add_op(OpenRank& rank, const RawEvent& event, Interval time) {
    KnownName& name = known(event.name);
    if (!name.op) name.op = op_named(event.category, event.name);
    const MaybeValue stream = member(event.args, "stream");
    DeviceOp op{time,
                integer_of(member(event.args, "correlation")),
                stream_of(rank, event, integer_of(stream ? stream : event.thread)),
                name.number,
                kNone,
                *name.op};
    if (op.kind == ActivityKind::nccl && member(event.args, "Collective name")) {
      op.arguments = size32(rank.events.arguments);
      rank.events.arguments.push_back(recorded_arguments(event.args));
    }
    rank.events.ops.push_back(op);
  }

  void add_sync(OpenRank& rank, const RawEvent& event) {
    const auto stream = [&](std::string_view key) {
      const std::int64_t number = count_of(member(event.args, key), INT32_MAX);
      return number == kUnknown ? kNone : stream_of(rank, event, number);
    };
    rank.events.syncs[integer_of(member(event.args, "correlation"))] = {
        .stream = stream("stream"),
        .awaited_stream = stream("wait_on_stream"),
        .event_record = integer_of(member(event.args, "wait_on_cuda_event_record_corr_id"))};
  }

  std::uint32_t thread_of(OpenRank& rank, const RawEvent& event) const {
    const auto [entry, is_new] =
        rank.threads.try_emplace(integer_of(event.thread), rank.events.threads);
    if (is_new) check_count(++rank.events.threads, "threads");
    return entry->second;
  }

  std::uint32_t stream_of(OpenRank& rank, const RawEvent& event, std::int64_t stream) const {
    const MaybeValue device = member(event.args, "device");
    const auto [entry, is_new] = rank.streams.try_emplace(
        {integer_of(device ? device : event.process), stream}, size32(rank.streams));
    if (is_new) {
      rank.events.streams.push_back(entry->first);
      check_count(size32(rank.streams), "streams");
    }
    return entry->second;
  }

  void check_count(std::uint32_t count, std::string_view what) const {
    if (count <= kMaxThreadsOrStreams) return;
    refuse(fmt::format("a rank passes the limit of {} {}", kMaxThreadsOrStreams, what),
           "record fewer steps");
  }

  KnownName& known(std::string_view name) {
    auto found = names_.find(name);
    if (found == names_.end()) {
      found = names_.emplace(name, KnownName{size32(file_.names)}).first;
      file_.names.emplace_back(name);
    }
    return found->second;
  }

  void read_header(dom::element header) {
    file_.base = std::max<Nanos>(
        count_of(member(header, "baseTimeNanoseconds"), static_cast<Nanos>(kLatestMicros) * 1000),
        0);
    const auto devices = items_of(member(header, "deviceProperties"));
    if (!devices.empty()) file_.device = text_of(member(devices.front(), "name"));
    const MaybeValue job = member(header, "distributedInfo");
    const auto stated = [&](std::string_view key, std::int64_t most) {
      const std::int64_t number = integer_of(member(job, key));
      if (number <= most) return number;
      throw InputError{{file_.path},
                       fmt::format("its {} is {}, and the limit is {}", key, number, most),
                       "check that this is the profiler's own file"};
    };
    file_.job_ranks =
        static_cast<std::uint32_t>(std::max<std::int64_t>(stated("world_size", kMaxNpus), 0));
    if (const std::int64_t rank = stated("rank", kMaxNpus - 1); rank >= 0 && !is_merged_) {
      for (RankEvents& events : file_.ranks) events.rank = static_cast<Rank>(rank);
    }
    for (const dom::element group : items_of(member(job, "pg_config"))) {
      const std::string name = printed(member(group, "pg_name"));
      file_.groups[name] = {.name = name,
                            .description = printed(member(group, "pg_desc")),
                            .size = count_of(member(group, "pg_size"), kMaxNpus),
                            .ranks = printed(member(group, "ranks"))};
    }
  }

  [[noreturn]] void refuse(std::string_view problem, std::string_view hint) const {
    Location where = stream_.where();
    where.place = "after " + where.place;
    throw InputError{where, problem, hint};
  }

  EventStream stream_;
  ProfileFile file_;
  bool is_merged_ = false;
  std::map<Rank, OpenRank> ranks_;
  std::unordered_map<std::string, KnownName, NameHash, std::equal_to<>> names_;
};

}  // namespace

ProfileFile read_events(const std::string& path) { return EventCollector{path}.read(); }

}  // namespace astra::workloads::kineto
