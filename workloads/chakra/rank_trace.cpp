#include "workloads/chakra/rank_trace.hpp"

#include <map>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "workloads/chakra/graph.hpp"

namespace astra {
namespace {

/// If no node waits for any collective, the number of those that compute comes after.
std::int64_t count_unawaited_collectives(const Program& program) {
  std::int64_t collectives = 0;
  std::int64_t before_compute = 0;
  for (std::uint32_t node = 0; node < program.nodes.size(); ++node) {
    if (program.nodes[node].kind == NodeKind::compute) before_compute = collectives;
    if (program.nodes[node].kind != NodeKind::collective) continue;
    if (!program.dependencies.successors(node).empty()) return 0;
    ++collectives;
  }
  return before_compute;
}

void add_to_graph(TraceGraph& graph, const NodeRecord& record) {
  const std::uint32_t position = size32(graph.nodes);
  graph.ids.push_back(record.id);
  graph.nodes.push_back(record.node);
  graph.names.push_back(record.name.empty() ? fmt::format("node {}", record.id)
                                            : std::string{record.name});
  for (const std::uint64_t id : record.data_parents) graph.data_parents.push_back({id, position});
  for (const std::uint64_t id : record.control_parents) {
    graph.control_parents.push_back({id, position});
  }
}

}  // namespace

RankTrace RankTraceReader::read(const std::string& path) {
  read_bytes(path, current_->bytes);
  split_records(current_->bytes, path, current_->records);
  if (!follow_previous()) decode(path);
  std::swap(current_, previous_);
  return trace_;
}

bool RankTraceReader::follow_previous() {
  const auto& records = current_->records;
  if (records.size() != previous_->records.size()) return false;
  std::vector<Address> addresses;
  addresses.reserve(trace_.addresses.size());
  for (std::size_t index = 0; index < records.size(); ++index) {
    const std::string_view record = records[index];
    const std::string_view before = previous_->records[index];
    const Outline& outline = outlines_[index];
    const bool is_same = record == before;
    if (outline.address == kNone) {
      if (is_same) continue;
      return false;
    }
    const Address* address = &trace_.addresses[outline.address];
    if (!is_same) {
      if (outline.head_size == kNone || !record.starts_with(before.substr(0, outline.head_size))) {
        return false;
      }
      try {
        const Attributes& attributes = decoder_.attributes(record.substr(outline.head_size));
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
  return true;
}

void RankTraceReader::decode(const std::string& path) {
  const auto& records = current_->records;
  const TraceLayout layout = layout_of(records, path);
  trace_ = {};
  outlines_.assign(records.size(), {});
  works_.clear();
  TraceRemarks& remarks = trace_.remarks;
  TraceGraph graph;
  graph.ids.reserve(records.size());
  graph.nodes.reserve(records.size());
  graph.names.reserve(records.size());
  GroupLists groups;
  std::map<std::tuple<NodeKind, Address>, std::uint32_t, std::less<>> numbers;

  std::size_t index = 0;
  try {
    if (layout == TraceLayout::current) {
      remarks.converted_files = RecordDecoder::is_converted_text(records.front()) ? 1 : 0;
      ++index;
    }
    for (; index < records.size(); ++index) {
      NodeRecord record = decoder_.node(records[index], layout);
      if (has_partner(record.node)) {
        const auto& [work, address, stand_alone] = *record.attributes;
        auto known = numbers.find(std::tie(record.node.kind, address));
        if (known == numbers.end()) {
          known = numbers.try_emplace({record.node.kind, address}, size32(numbers)).first;
          trace_.addresses.push_back(address);
        }
        if (works_.empty() || works_.back() != work) works_.push_back(work);
        record.node.partner = known->second;
        outlines_[index] = {record.head_size, known->second, size32(works_) - 1};
      }
      if (record.name.starts_with("## process_group:init ##")) {
        add_recorded_groups(record.inputs, {path, 0, fmt::format("node {}", record.id)}, groups);
      }
      remarks.launches += record.is_launch ? 1 : 0;
      remarks.invalid_nodes += record.is_invalid ? 1 : 0;
      add_to_graph(graph, record);
    }
  } catch (const RecordFault& fault) {
    const std::ptrdiff_t offset = records[index].data() - current_->bytes.data();
    throw InputError{{path, 0, fmt::format("byte {}", offset)}, fault.problem, fault.hint};
  }

  LinkedGraph linked = link_graph(std::move(graph), path);
  remarks.dropped_control_edges = linked.dropped_control_edges;
  remarks.unawaited_collectives = count_unawaited_collectives(linked.program);
  remarks.files_without_nodes = linked.program.nodes.empty() ? 1 : 0;
  trace_.draft = drafts_->intern(std::move(linked.program));
  if (!groups.empty()) trace_.recorded_groups = std::make_shared<GroupLists>(std::move(groups));
}

}  // namespace astra
