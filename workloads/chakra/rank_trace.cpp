#include "workloads/chakra/rank_trace.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "workloads/chakra/json_graph.hpp"
#include "workloads/splits.hpp"

namespace astra::workloads {
namespace {

/// If no other work waits for any collective, the number of those that compute comes after.
std::int64_t count_unawaited_collectives(const Program& program) {
  std::int64_t collectives = 0;
  std::int64_t before_compute = 0;
  for (std::uint32_t op = 0; op < program.ops.size(); ++op) {
    if (program.ops[op].kind == OpKind::compute) before_compute = collectives;
    if (program.ops[op].kind != OpKind::collective) continue;
    const auto is_other_work = [&](std::uint32_t next) {
      return program.ops[next].kind != OpKind::collective;
    };
    if (std::ranges::any_of(program.dependencies.successors(op), is_other_work)) return 0;
    ++collectives;
  }
  return before_compute;
}

/// Collects a file's trace nodes as operations. Recorded traces have few distinct names, so a
/// recent name is stored once.
class GraphCollector {
 public:
  explicit GraphCollector(std::size_t most_ops)
      : recent_names_(std::bit_ceil(std::min<std::size_t>(most_ops, 4096))) {
    graph_.ids.reserve(most_ops);
    graph_.ops.reserve(most_ops);
    graph_.names.reserve(most_ops);
  }

  void add(const TraceNode& record) {
    const std::uint32_t position = size32(graph_.ops);
    graph_.ids.push_back(record.id);
    graph_.ops.emplace_back(record.op).name =
        record.name.empty() ? number_of(fmt::format("node {}", record.id)) : number_of(record.name);
    const WorkAttributes& work = record.attributes->work;
    if (work.stream && !work.on_cpu && record.op.kind != OpKind::wait) {
      graph_.on_streams.push_back({position, *work.stream, record.start_micros});
    }
    if (!work.sent.empty() && record.op.kind == OpKind::collective) {
      graph_.ops.back().splits = size32(graph_.splits);
      graph_.splits.push_back(
          std::make_shared<const Splits>(Splits{{{record.op.size, work.sent}}}));
    }
    for (const std::uint64_t id : record.data_parents)
      graph_.data_parents.push_back({id, position});
    for (const std::uint64_t id : record.control_parents) {
      graph_.control_parents.push_back({id, position});
    }
  }

  [[nodiscard]] TraceGraph finish() { return std::move(graph_); }

 private:
  struct RecentName {
    std::size_t hash = 0;
    std::uint32_t number = kNone;
  };

  std::uint32_t number_of(std::string_view name) {
    const std::size_t hash = std::hash<std::string_view>{}(name);
    RecentName& recent = recent_names_[hash & (recent_names_.size() - 1)];
    if (recent.hash != hash || recent.number == kNone || graph_.names[recent.number] != name) {
      recent = {hash, size32(graph_.names)};
      graph_.names.emplace_back(name);
    }
    return recent.number;
  }

  TraceGraph graph_;
  std::vector<RecentName> recent_names_;  ///< By hash; a power of two of them.
};

}  // namespace

RankTrace RankTraceReader::read(const std::string& path, bool is_last) {
  read_bytes(path, current_->bytes);
  current_->was_json = looks_like_json_graph(current_->bytes);
  if (current_->was_json) current_->bytes = records_of_json_graph(current_->bytes, path);
  split_records(current_->bytes, path, current_->records);
  if (!follow_previous()) {
    TraceGraph graph = decode(path, !is_last);
    // A file can be larger than its program, so it should not be held while that is built.
    if (is_last) current_ = std::make_unique<File>();
    link(std::move(graph), path);
  }
  std::swap(current_, previous_);
  return trace_;
}

std::optional<std::string_view> RankTraceReader::changed_attributes(std::uint32_t index) {
  const Outline& outline = outlines_[index];
  std::string_view record = current_->records[index];
  std::string_view before = previous_->records[index];
  const auto skip_common = [&](std::size_t size) {
    if (!record.starts_with(before.substr(0, size))) return false;
    record.remove_prefix(size);
    before.remove_prefix(size);
    return true;
  };
  if (outline.times_at == kNone || !skip_common(outline.times_at)) return std::nullopt;
  if (can_retime_ && outline.has_field_duration) {
    const std::uint64_t micros = take_times(record);
    if (std::cmp_greater(micros, Time::max() / 1us)) return std::nullopt;
    if (micros != take_times(before)) {
      new_durations_.emplace_back(index, Time{1us} * static_cast<std::int64_t>(micros));
    }
  } else {
    std::string_view after_times = before;
    static_cast<void>(take_times(after_times));
    if (!skip_common(before.size() - after_times.size())) return std::nullopt;
  }
  if (record == before) return std::string_view{};
  if (outline.address == kNone || !skip_common(outline.gap) || record.empty()) return std::nullopt;
  return record;
}

bool RankTraceReader::follow_previous() {
  const auto& records = current_->records;
  if (records.size() != previous_->records.size()) return false;
  std::vector<Address> addresses;
  addresses.reserve(trace_.addresses.size());
  new_durations_.clear();
  for (std::uint32_t index = 0; index < records.size(); ++index) {
    const Outline& outline = outlines_[index];
    const auto changed = records[index] == previous_->records[index] ? std::string_view{}
                                                                     : changed_attributes(index);
    if (!changed) return false;
    if (outline.address == kNone) continue;
    const Address* address = &trace_.addresses[outline.address];
    if (!changed->empty()) {
      try {
        const Attributes& attributes = decoder_.attributes(*changed);
        if (!attributes.stand_alone || attributes.work != works_[outline.work]) return false;
        address = &attributes.address;
      } catch (const RecordFault&) {
        return false;  // Decoding the file meets the fault again, and says where it is.
      }
    }
    if (outline.address == addresses.size()) {
      addresses.push_back(*address);
    } else if (addresses[outline.address] != *address) {
      return false;
    }
  }
  trace_.addresses = std::move(addresses);
  if (!new_durations_.empty()) {
    Program retimed = *trace_.draft;
    const std::size_t headers = records.size() - retimed.ops.size();
    for (const auto& [index, time] : new_durations_) retimed.ops[index - headers].duration = time;
    trace_.draft = drafts_->intern(std::move(retimed));
  }
  return true;
}

RankTraceReader::Outline RankTraceReader::outline_of(const TraceNode& record,
                                                     std::string_view bytes) {
  if (record.head_size == kNone) return {};
  const std::string_view head = bytes.substr(0, record.head_size);
  const auto times_at = start_of_times(head);
  if (!times_at) return {};
  std::string_view gap = head.substr(*times_at);
  static_cast<void>(take_times(gap));
  return {.times_at = static_cast<std::uint32_t>(*times_at),
          .gap = size32(gap),
          .has_field_duration = record.has_field_duration};
}

TraceGraph RankTraceReader::decode(const std::string& path, bool is_outlined) {
  const auto& records = current_->records;
  const TraceLayout layout = layout_of(records, path);
  trace_ = {};
  outlines_.assign(is_outlined ? records.size() : 0, {});
  works_.clear();
  TraceRemarks& remarks = trace_.remarks;
  GraphCollector graph{records.size()};
  GroupLists groups;
  std::map<std::tuple<OpKind, Address>, std::uint32_t, std::less<>> numbers;

  std::size_t index = 0;
  try {
    if (layout == TraceLayout::current) {
      remarks.converted_files = RecordDecoder::is_converted_text(records.front()) ? 1 : 0;
      ++index;
    }
    for (; index < records.size(); ++index) {
      TraceNode record = decoder_.node(records[index], layout);
      if (is_outlined) outlines_[index] = outline_of(record, records[index]);
      if (has_partner(record.op)) {
        const auto& [work, address, stand_alone] = *record.attributes;
        auto known = numbers.find(std::tie(record.op.kind, address));
        if (known == numbers.end()) {
          known = numbers.try_emplace({record.op.kind, address}, size32(numbers)).first;
          trace_.addresses.push_back(address);
        }
        record.op.partner = known->second;
        // As in "mb0.block.0.out@0_X1COMM". STAGE's header does not always say who wrote it.
        if (record.name.ends_with("COMM") && record.name.find('@') != std::string_view::npos) {
          ++remarks.sized_in_elements;
        }
        if (is_outlined) {
          if (works_.empty() || works_.back() != work) works_.push_back(work);
          outlines_[index].address = known->second;
          outlines_[index].work = size32(works_) - 1;
        }
      }
      if (record.name.starts_with("## process_group:init ##")) {
        const Location where{path, 0, fmt::format("node {}", record.id)};
        if (!add_recorded_groups(record.inputs, where, groups)) trace_.has_cut_groups = true;
      }
      remarks.lost_collectives += record.is_lost_collective ? 1 : 0;
      remarks.launches += record.is_launch ? 1 : 0;
      remarks.invalid_nodes += record.is_invalid ? 1 : 0;
      graph.add(record);
    }
  } catch (const RecordFault& fault) {
    const std::ptrdiff_t offset = records[index].data() - current_->bytes.data();
    const std::string place = current_->was_json ? "" : fmt::format("byte {}", offset);
    throw InputError{{path, 0, place}, fault.problem, fault.hint};
  }
  if (!groups.empty()) trace_.recorded_groups = std::make_shared<GroupLists>(std::move(groups));
  return graph.finish();
}

void RankTraceReader::link(TraceGraph graph, const std::string& path) {
  TraceRemarks& remarks = trace_.remarks;
  can_retime_ = graph.on_streams.empty() && std::ranges::is_sorted(graph.ids);
  LinkedGraph linked = link_graph(std::move(graph), path);
  remarks.dropped_control_edges = linked.dropped_control_edges;
  remarks.unawaited_collectives = count_unawaited_collectives(linked.program);
  remarks.files_without_nodes = linked.program.ops.empty() ? 1 : 0;
  trace_.draft = drafts_->intern(std::move(linked.program));
}

}  // namespace astra::workloads
