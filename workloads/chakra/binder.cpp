#include "workloads/chakra/binder.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "workloads/chakra/vocabulary.hpp"

namespace astra::workloads {

RankBinder::Draft& RankBinder::draft_of(const RankTrace& trace) {
  const auto [entry, is_new] = drafts_.try_emplace(trace.draft.get());
  Draft& draft = entry->second;
  if (!is_new) return draft;
  draft.uses.resize(trace.addresses.size());
  for (std::uint32_t index = 0; index < trace.draft->ops.size(); ++index) {
    const Operation& op = trace.draft->ops[index];
    if (!has_partner(op)) continue;
    Use& use = draft.uses[op.partner];
    use.first_op = std::min(use.first_op, index);
    use.highest_root = std::max(use.highest_root, op.root);
    use.has_shards = use.has_shards || is_sized_by_shard(op);
    ++use.ops;
  }
  return draft;
}

void RankBinder::bind(Rank rank, const RankTrace& trace, const std::string& file) {
  Draft& draft = draft_of(trace);
  fates_.clear();
  group_numbers_.clear();
  peer_numbers_.clear();
  for (std::size_t number = 0; number < draft.uses.size(); ++number) {
    const Use& use = draft.uses[number];
    const Operation& op = trace.draft->ops[use.first_op];
    const Address& address = trace.addresses[number];
    try {
      fates_.push_back(op.kind == OpKind::collective ? bind_group(rank, address, use)
                                                     : bind_peer(rank, address, op.kind, use));
    } catch (const RecordFault& fault) {
      throw InputError{
          {file}, fmt::format("\"{}\" {}", trace.draft->names[op.name], fault.problem), fault.hint};
    }
  }
  const auto [variant, is_new] = draft.variants.try_emplace(fates_, size32(variants_));
  if (is_new) variants_.push_back({trace.draft, fates_});
  workload_->ranks[rank].program = variant->second;
}

RankBinder::Fate RankBinder::bind_group(Rank rank, const Address& address, const Use& use) {
  const std::uint32_t index = groups_->resolve(address, rank);
  const std::uint32_t size = size32(workload_->groups[index].ranks);
  if (use.highest_root >= size) {
    throw RecordFault{fmt::format("is on a group of {}, in which a root is given position {}", size,
                                  use.highest_root),
                      "check that the groups are those of this trace"};
  }
  auto& groups = workload_->ranks[rank].groups;
  const auto [number, is_new] = group_numbers_.try_emplace(index, size32(groups));
  if (is_new) groups.push_back(index);
  if (!use.has_shards) return {number->second};
  // What is gathered stays the same when a group grows, and each shard shrinks.
  const std::uint32_t recorded = groups_->recorded_size(address, rank);
  return {number->second, recorded > 0 ? recorded : size};
}

RankBinder::Fate RankBinder::bind_peer(Rank rank, const Address& address, OpKind kind,
                                       const Use& use) {
  const bool is_send = kind == OpKind::send;
  const Rank self = is_send ? address.source : address.destination;
  Rank other = is_send ? address.destination : address.source;
  if (other == kNone) {
    other = groups_->only_other_member(address, rank);
    if (other == kNone) {
      warnings_->add(
          WarningCode::simplified,
          "sends and receives that name no peer take their recorded time and load no link",
          use.ops);
      return {};
    }
    warnings_->add(
        WarningCode::assumed,
        "sends and receives that name no peer go to the other rank of their group of two", use.ops);
  }
  if (groups_->is_replicated()) {
    throw RecordFault{fmt::format("talks to rank {}, so the trace cannot be replicated", other),
                      "ranks that send and receive differ in their work; give a file for each"};
  }
  if (other >= workload_->ranks.size()) {
    throw RecordFault{fmt::format("talks to rank {}, but the workload's ranks are 0 to {}", other,
                                  workload_->ranks.size() - 1),
                      "correct the peer, or add the missing ranks' trace files"};
  }
  if (self != kNone && self != rank) {
    throw RecordFault{fmt::format("has {} {}, but is in the file of rank {}",
                                  is_send ? "comm_src" : "comm_dst", self, rank),
                      "a send is in its source's file, and a receive in its destination's"};
  }
  auto& peers = workload_->ranks[rank].peers;
  const auto [number, is_new] = peer_numbers_.try_emplace({other, address.tag}, size32(peers));
  if (is_new) peers.push_back({other, address.tag});
  return {number->second};
}

void RankBinder::finish(bool may_take_drafts) {
  // Different drafts can end as one program: which ranks share a draft depends on the threads.
  ProgramPool pool;
  std::map<const Program*, std::uint32_t> numbers;
  std::vector<std::uint32_t> number_of_variant;
  for (const auto& [draft, fates] : variants_) {
    auto& pending = drafts_[draft.get()].variants;
    pending.erase(fates);
    Program program = may_take_drafts && pending.empty() ? std::move(*draft) : Program{*draft};
    for (Operation& op : program.ops) {
      if (!has_partner(op)) continue;
      const Fate fate = fates[op.partner];
      if (is_sized_by_shard(op)) op.size = op.size * fate.shards;
      op.partner = fate.partner;
      if (fate.partner == kNone) {
        op = {.kind = OpKind::transfer, .axis = op.axis, .name = op.name, .duration = op.duration};
      }
    }
    const std::shared_ptr<Program> shared = pool.intern(std::move(program));
    const auto [number, is_new] = numbers.try_emplace(shared.get(), size32(numbers));
    if (is_new) workload_->programs.push_back(shared);
    number_of_variant.push_back(number->second);
  }
  for (RankBinding& rank : workload_->ranks) rank.program = number_of_variant[rank.program];
}

}  // namespace astra::workloads
