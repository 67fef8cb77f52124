#include "workloads/kineto/comm_calls.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include <fmt/core.h>

namespace astra::workloads::kineto {
namespace {

class CallFinder {
 public:
  CallFinder(const Timeline& timeline, const ProfileFile& file)
      : timeline_{timeline}, events_{timeline.events}, file_{file}, threads_(events_.threads) {
    for (const CommSpan& span : events_.comm_spans) threads_[span.thread].spans.push_back(&span);
  }

  RankCalls find() {
    std::vector<Sources> sources(events_.calls.size());
    for (std::uint32_t call = 0; call < events_.calls.size(); ++call) {
      const std::uint32_t op = timeline_.first_op[call];
      if (op == kNone || timeline_.links[op].in_graph || events_.ops[op].kind != ActivityKind::nccl)
        continue;
      sources[call] = sources_of(events_.calls[call]);
    }
    for (std::uint32_t op = 0; op < events_.ops.size(); ++op) {
      if (events_.ops[op].kind != ActivityKind::nccl) continue;
      const std::uint32_t call = timeline_.links[op].call;
      calls_.by_op[op] = calls_of(events_.ops[op], call == kNone ? Sources{} : sources[call]);
    }
    return std::move(calls_);
  }

 private:
  /// The spans that describe a launch.
  using Sources = std::vector<const CommSpan*>;
  struct Thread {
    std::vector<const CommSpan*> spans;
    std::size_t next = 0;  ///< The first span that began after the thread's last NCCL launch.
    Sources last;
  };

  [[nodiscard]] const CommArguments& arguments_of(const CommSpan& span) const {
    return events_.arguments[span.arguments];
  }
  [[nodiscard]] Verb verb_of(const CommSpan& span) const {
    return operation_named(arguments_of(span).operation).verb;
  }

  /// The span around the launch. Coalesced calls have ended before their one kernel is launched, so
  /// where no span is around it, these are the spans since the last launch. A `record_param_comms`
  /// is preferred to a label, since it says more.
  Sources sources_of(const ApiCall& launch) {
    Thread& thread = threads_[launch.thread];
    Sources recent;
    for (; thread.next < thread.spans.size() && thread.spans[thread.next]->start <= launch.start;
         ++thread.next) {
      if (verb_of(*thread.spans[thread.next]) != Verb::unknown) {
        recent.push_back(thread.spans[thread.next]);
      }
    }
    const auto has_ended = [&](const CommSpan* span) { return span->end < launch.start; };
    if (recent.empty() && thread.last.size() == 1 && !has_ended(thread.last[0])) {
      recent = thread.last;
    }
    const bool is_coalesced = std::ranges::all_of(recent, has_ended);
    if (!is_coalesced) std::erase_if(recent, has_ended);
    if (!std::ranges::all_of(recent, &CommSpan::is_label)) {
      std::erase_if(recent, [](const CommSpan* span) { return span->is_label; });
    }
    if (!is_coalesced) {
      recent = {recent.back()};
    } else if (!recent.empty()) {
      // Calls on a group of one launch nothing, and are left over from before the batch.
      const auto is_collective = [&](auto* span) { return verb_of(*span) == Verb::collective; };
      std::erase_if(recent, [&, batch = is_collective(recent.back())](const CommSpan* span) {
        return is_collective(span) != batch || arguments_of(*span).group.size == 1;
      });
    }
    if (recent.size() == 1) ++kernels_[recent[0]];
    return thread.last = recent;
  }

  std::vector<CommCall> calls_of(const DeviceOp& op, const Sources& sources) {
    std::vector<CommCall> calls;
    const CommArguments* const own =
        op.arguments == kNone ? nullptr : &events_.arguments[op.arguments];
    // A record says more than the copy of it that a kernel has, if it is the same call's.
    const CommFunction named = own == nullptr ? CommFunction{} : operation_named(own->operation);
    const bool has_record = !sources.empty() && !sources.back()->is_label &&
                            operation_named(arguments_of(*sources.back()).operation) == named;
    if (named.verb != Verb::unknown && !has_record) {
      calls.push_back(call_from(op, *own));
    } else {
      for (const CommSpan* span : sources) calls.push_back(call_from(op, arguments_of(*span)));
    }
    // NCCL spreads a long list of tensors over several kernels, each of which has all the
    // arguments.
    if (sources.size() == 1) {
      for (std::optional<Bytes>* size : {&calls[0].input, &calls[0].output}) {
        if (*size) *size = share_of(**size, 1, kernels_[sources[0]]);
      }
    }
    const auto is_collective = [](const CommCall& call) {
      return call.operation.verb == Verb::collective;
    };
    if (calls.empty()) return {call_from(op, own != nullptr ? *own : CommArguments{})};
    if (calls.size() > 1 && std::ranges::any_of(calls, is_collective)) return {summed(calls)};
    return calls;
  }

  /// Coalesced collectives of one kind are one of their joint size. A mixture has no model.
  static CommCall summed(const std::vector<CommCall>& calls) {
    CommCall sum = calls.back();
    sum.splits.clear();
    for (const CommCall& call : std::span{calls}.first(calls.size() - 1)) {
      if (call.operation != sum.operation || call.group != sum.group) sum.operation = {};
      for (const auto size : {&CommCall::input, &CommCall::output}) {
        sum.*size =
            sum.*size && call.*size ? std::optional{*(sum.*size) + *(call.*size)} : std::nullopt;
      }
    }
    return sum;
  }

  CommCall call_from(const DeviceOp& op, const CommArguments& arguments) {
    const auto bytes = [&](std::int64_t elements) -> std::optional<Bytes> {
      if (elements == kUnknown || arguments.element_bytes == kUnknown) return std::nullopt;
      return Bytes{elements} * arguments.element_bytes;
    };
    CommCall call{op};
    call.operation = operation_named(arguments.operation);
    call.group = group_number(op, arguments.group);
    call.input = bytes(arguments.input);
    call.output = bytes(arguments.output);
    call.splits = leading_numbers(arguments.input_splits);
    call.rank = arguments.rank;
    call.peer = arguments.peer;
    call.sequence = arguments.sequence;
    return call;
  }

  std::uint32_t group_number(const DeviceOp& op, const GroupFacts& given) {
    const std::string name = given.name.empty()
                                 ? fmt::format("stream {}", events_.streams[op.stream].second)
                                 : given.name;
    const auto [entry, is_new] = group_numbers_.try_emplace(name, size32(calls_.groups));
    if (is_new) {
      // The header's list is whole, where an event's may be abridged.
      const auto listed = file_.groups.find(name);
      calls_.groups.push_back(listed != file_.groups.end() ? listed->second : GroupFacts{name});
    }
    GroupFacts& group = calls_.groups[entry->second];
    if (group.description.empty()) group.description = given.description;
    if (leading_numbers(group.ranks.substr(0, 16)).empty()) group.ranks = given.ranks;
    for (const auto fact : {&GroupFacts::size, &GroupFacts::first, &GroupFacts::stride}) {
      if (group.*fact == kUnknown) group.*fact = given.*fact;
    }
    return entry->second;
  }

  const Timeline& timeline_;
  const RankEvents& events_;
  const ProfileFile& file_;
  std::vector<Thread> threads_;
  /// How many kernels were launched for each span.
  std::map<const CommSpan*, std::int64_t> kernels_;
  std::map<std::string, std::uint32_t> group_numbers_;
  RankCalls calls_;
};

}  // namespace

RankCalls find_comm_calls(const Timeline& timeline, const ProfileFile& file) {
  return CallFinder{timeline, file}.find();
}

std::optional<Bytes> size_of(const CommCall& call, std::size_t members) {
  const Bytes input = call.input.value_or(Bytes{});
  const Bytes output = call.output.value_or(Bytes{});
  const auto shards = static_cast<std::int64_t>(std::max<std::size_t>(members, 1));
  if (call.operation.verb == Verb::unknown) return std::nullopt;
  if (call.operation == CommFunction{Verb::collective, CollectiveKind::barrier}) return Bytes{};
  if (!call.input && !call.output) return std::nullopt;
  switch (call.operation.kind) {
    case CollectiveKind::all_gather:
    case CollectiveKind::gather:
      return output > input ? output : input * shards;
    case CollectiveKind::scatter:
      return input > output ? input : output * shards;
    case CollectiveKind::all_to_all:
      return input;
    default:
      return std::max(input, output);
  }
}

std::vector<std::int64_t> leading_numbers(std::string_view list) {
  std::vector<std::int64_t> numbers;
  while (true) {
    list.remove_prefix(std::min(list.find_first_not_of("[, \""), list.size()));
    std::int64_t number = 0;
    const auto [end, error] = std::from_chars(list.data(), list.data() + list.size(), number);
    if (error != std::errc{} || number < 0) return numbers;
    numbers.push_back(number);
    list.remove_prefix(static_cast<std::size_t>(end - list.data()));
  }
}

}  // namespace astra::workloads::kineto
