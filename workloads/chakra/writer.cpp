#include "workloads/chakra/writer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "workloads/chakra/append_record.hpp"
#include "workloads/chakra/replace_trace.hpp"
#include "workloads/chakra/trace.pb.h"
#include "workloads/chakra/vocabulary.hpp"
#include "workloads/splits.hpp"

namespace astra::workloads {
namespace {

chakra::Attribute& add_attribute(chakra::Node& message, TraceAttribute which) {
  chakra::Attribute& attribute = *message.add_attr();
  attribute.mutable_name()->assign(name_of(which, kTraceAttributes));
  return attribute;
}

void set_type(chakra::Node& message, TraceNodeType type) { message.set_type(index_of(type)); }

void encode_compute(chakra::Node& message, const Operation& op) {
  set_type(message, TraceNodeType::compute);
  if (op.kind == OpKind::wait) add_attribute(message, TraceAttribute::wait).set_bool_val(true);
  if (op.kind == OpKind::transfer) {
    add_attribute(message, TraceAttribute::transfer).set_bool_val(true);
  }
  if (op.concurrent) add_attribute(message, TraceAttribute::concurrent).set_bool_val(true);
  if (op.flops == 0 && op.size == Bytes{}) return;
  const std::int64_t operations = std::llround(std::min(op.flops, 0x1p62));
  add_attribute(message, TraceAttribute::operations).set_int64_val(operations);
  add_attribute(message, TraceAttribute::tensor_size)
      .set_uint64_val(static_cast<std::uint64_t>(op.size.count));
  if (static_cast<double>(operations) != op.flops) {
    add_attribute(message, TraceAttribute::exact_operations).set_double_val(op.flops);
  }
}

void encode_collective(chakra::Node& message, const Operation& op, const Group& group,
                       std::uint32_t index) {
  set_type(message, TraceNodeType::collective);
  add_attribute(message, TraceAttribute::collective)
      .set_int64_val(std::ranges::find(kTraceCollectives, op.collective) -
                     kTraceCollectives.begin());
  const std::int64_t shards = is_sized_by_shard(op) ? std::ssize(group.ranks) : 1;
  add_attribute(message, TraceAttribute::size).set_int64_val(share_of(op.size, 1, shards).count);
  add_attribute(message, TraceAttribute::group).set_string_val(std::to_string(index + 1));
  if (op.root != 0) add_attribute(message, TraceAttribute::root).set_uint32_val(op.root);
  if (op.replay != Replay::alone) {
    add_attribute(message, TraceAttribute::replay)
        .mutable_string_val()
        ->assign(name_of(op.replay, kTraceReplays));
  }
  if (group.follows_dimensions) {
    add_attribute(message, TraceAttribute::follows_dimensions).set_bool_val(true);
  }
}

void encode_message(chakra::Node& message, const Operation& op, Rank self, Peer peer) {
  const bool is_send = op.kind == OpKind::send;
  set_type(message, is_send ? TraceNodeType::send : TraceNodeType::receive);
  add_attribute(message, TraceAttribute::size).set_int64_val(op.size.count);
  add_attribute(message, TraceAttribute::source)
      .set_int32_val(static_cast<std::int32_t>(is_send ? self : peer.rank));
  add_attribute(message, TraceAttribute::destination)
      .set_int32_val(static_cast<std::int32_t>(is_send ? peer.rank : self));
  // Chakra's C++ feeder reads a tag only as an int32. One that does not fit must still differ.
  chakra::Attribute& tag = add_attribute(message, TraceAttribute::tag);
  if (std::in_range<std::int32_t>(peer.tag)) {
    tag.set_int32_val(static_cast<std::int32_t>(peer.tag));
  } else {
    tag.set_int64_val(peer.tag);
  }
}

/// Each rank of an uneven all-to-all writes what it sends itself, which this returns. Splits
/// are proportions, in which the largest sender has the operation's `size`.
Bytes encode_splits(chakra::Node& message, const Splits& splits, Bytes size, const Group& group,
                    Rank rank) {
  const std::int64_t whole = std::max<std::int64_t>(splits.largest().count, 1);
  const auto group_rank = std::ranges::find(group.ranks, rank) - group.ranks.begin();
  const auto& [total, parts] = splits.members[static_cast<std::size_t>(group_rank)];
  if (parts.empty()) return share_of(size, total.count, whole);
  auto& list = *add_attribute(message, TraceAttribute::sent_bytes).mutable_int64_list();
  for (const Bytes part : parts) list.add_values(share_of(size, part.count, whole).count);
  return share_of(size, total.count, whole);
}

void encode_node(chakra::Node& message, Operation op, const Workload& workload, Rank rank) {
  const RankBinding& binding = workload.ranks[rank];
  // ASTRA-sim stalls on a group of one.
  if (op.kind == OpKind::collective &&
      workload.groups[binding.groups[op.partner]].ranks.size() == 1) {
    op = {.kind = OpKind::wait};
  }
  add_attribute(message, TraceAttribute::on_cpu).set_bool_val(op.kind == OpKind::host);
  const auto micros = std::chrono::round<std::chrono::microseconds>(op.duration);
  if (micros.count() > 0) message.set_duration_micros(static_cast<std::uint64_t>(micros.count()));
  if (micros != op.duration) {
    add_attribute(message, TraceAttribute::exact_duration).set_int64_val(op.duration.count());
  }
  if (op.axis != ParallelAxis::unknown) {
    add_attribute(message, TraceAttribute::axis)
        .mutable_string_val()
        ->assign(name_of(op.axis, kTraceAxes));
  }
  switch (op.kind) {
    case OpKind::compute:
    case OpKind::host:
    case OpKind::wait:
    case OpKind::transfer:
      encode_compute(message, op);
      break;
    case OpKind::collective:
      if (op.splits != kNone) {
        op.size = encode_splits(message, *workload.programs[binding.program]->splits[op.splits],
                                op.size, workload.groups[binding.groups[op.partner]], rank);
      }
      encode_collective(message, op, workload.groups[binding.groups[op.partner]],
                        binding.groups[op.partner]);
      break;
    case OpKind::send:
    case OpKind::receive:
      encode_message(message, op, rank, binding.peers[op.partner]);
      break;
    case OpKind::copy:
      add_attribute(message, TraceAttribute::copy)
          .mutable_string_val()
          ->assign(name_of(op.path, kTraceCopies));
      if (name_of(op.path, kTraceCopies).starts_with("from")) op.kind = OpKind::load;
      [[fallthrough]];
    case OpKind::load:
    case OpKind::store:
      set_type(message, op.kind == OpKind::load ? TraceNodeType::load : TraceNodeType::store);
      add_attribute(message, TraceAttribute::tensor_size)
          .set_uint64_val(static_cast<std::uint64_t>(op.size.count));
      break;
  }
}

/// The same graph backwards: an operation's successors in it are its parents.
Dependencies parents_in(const Program& program) {
  std::vector<Dependencies::Edge> edges;
  for (std::uint32_t node = 0; node < program.ops.size(); ++node) {
    for (const std::uint32_t next : program.dependencies.successors(node)) {
      const bool repeats =
          !edges.empty() && edges.back().before == next && edges.back().after == node;
      if (!repeats) edges.push_back({next, node});
    }
  }
  return {size32(program.ops), edges};
}

std::string encode_rank(const Workload& workload, Rank rank) {
  std::string bytes;
  chakra::Header header;
  header.set_version("0.0.4");
  append_record(bytes, header);
  const Program& program = *workload.programs[workload.ranks[rank].program];
  const Dependencies parents = parents_in(program);
  chakra::Node message;
  for (std::uint32_t index = 0; index < program.ops.size(); ++index) {
    message.Clear();
    message.set_id(index);
    message.set_name(program.names[program.ops[index].name]);
    for (const std::uint32_t parent : parents.successors(index)) message.add_data_deps(parent);
    encode_node(message, program.ops[index], workload, rank);
    append_record(bytes, message);
  }
  return bytes;
}

std::string encode_groups(const std::vector<Group>& groups) {
  std::vector<std::string> lines;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (groups[index].ranks.size() < 2) continue;
    lines.push_back(fmt::format("  \"{}\": [{}]", index + 1, fmt::join(groups[index].ranks, ", ")));
  }
  return fmt::format("{{\n{}\n}}\n", fmt::join(lines, ",\n"));
}

}  // namespace

void write_chakra(const Workload& workload, const std::string& prefix) {
  replace_trace(prefix, encode_groups(workload.groups), size32(workload.ranks),
                [&](Rank rank) { return encode_rank(workload, rank); });
}

}  // namespace astra::workloads
