#include "workloads/program_builder.hpp"

#include <algorithm>
#include <memory>
#include <numeric>

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/limits.hpp"

namespace astra::workloads {

std::uint32_t ProgramBuilder::add(Operation op, std::string_view name, const After& after) {
  op.name = this->name(name);
  return append(op, after);
}

std::uint32_t ProgramBuilder::fused(Operation op, const std::vector<Fusion::Part>& parts,
                                    const After& after) {
  const auto [entry, is_new] = fusions_.try_emplace(parts, size32(program_.fusions));
  if (is_new) {
    Fusion& fusion = program_.fusions.emplace_back(Fusion{parts});
    for (const Fusion::Part& part : parts) fusion.host_wait += part.on_host ? part.time : Time{};
  }
  op.fusion = entry->second;
  op.name = std::ranges::max(parts, {}, &Fusion::Part::time).name;
  op.duration = {};
  for (const Fusion::Part& part : parts) op.duration = checked_sum(op.duration, part.time);
  return append(op, after);
}

std::uint32_t ProgramBuilder::name(std::string_view text) {
  auto known = names_.find(text);
  if (known == names_.end()) {
    known = names_.emplace(text, size32(program_.names)).first;
    program_.names.emplace_back(text);
  }
  return known->second;
}

std::uint32_t ProgramBuilder::append(const Operation& op, const After& after) {
  const std::uint32_t index = size();
  if (index == kMaxOps) {
    throw InputError{{},
                     fmt::format("a rank's work passes the limit of {} operations", kMaxOps),
                     "simulate fewer passes, layers or micro-batches"};
  }
  program_.ops.push_back(op);
  for (const std::uint32_t before : after) order(before, index);
  return index;
}

std::uint32_t ProgramBuilder::compute(std::string_view name, Time duration, const After& after) {
  return add({.kind = OpKind::compute, .duration = duration}, name, after);
}

std::uint32_t ProgramBuilder::collective(std::string_view name, CollectiveKind kind, Bytes size,
                                         std::uint32_t group, const After& after) {
  const std::uint32_t number = this->group(group);
  return add({.kind = OpKind::collective, .collective = kind, .partner = number, .size = size},
             name, after);
}

std::uint32_t ProgramBuilder::send(std::string_view name, Peer to, Bytes size, const After& after) {
  return add({.kind = OpKind::send, .partner = peer(to), .size = size}, name, after);
}

std::uint32_t ProgramBuilder::receive(std::string_view name, Peer from, Bytes size,
                                      const After& after) {
  return add({.kind = OpKind::receive, .partner = peer(from), .size = size}, name, after);
}

std::uint32_t ProgramBuilder::copy(std::string_view name, CopyPath path, Bytes size,
                                   const After& after) {
  return add({.kind = OpKind::copy, .path = path, .size = size}, name, after);
}

std::uint32_t ProgramBuilder::splits(const std::shared_ptr<const Splits>& sizes) {
  auto known = std::ranges::find(program_.splits, sizes);
  if (known == program_.splits.end()) known = program_.splits.insert(known, sizes);
  return static_cast<std::uint32_t>(known - program_.splits.begin());
}

void ProgramBuilder::order(std::uint32_t before, std::uint32_t after) {
  if (before != kNone && after != kNone) edges_.push_back({before, after});
}

std::uint32_t ProgramBuilder::close_loop(std::uint32_t first, std::uint32_t times,
                                         const After& after) {
  loops_.push_back(
      {.first = first, .last = add({.kind = OpKind::wait}, "loop", after), .times = times});
  return loops_.back().last;
}

std::uint32_t ProgramBuilder::group(std::uint32_t index) {
  const auto [entry, is_new] = groups_.try_emplace(index, size32(binding_.groups));
  if (is_new) binding_.groups.push_back(index);
  return entry->second;
}

std::uint32_t ProgramBuilder::peer(Peer peer) {
  const auto [entry, is_new] = peers_.try_emplace({peer.rank, peer.tag}, size32(binding_.peers));
  if (is_new) binding_.peers.push_back(peer);
  return entry->second;
}

Program ProgramBuilder::finish() {
  program_.dependencies = Dependencies{size(), edges_, std::move(loops_)};
  return std::move(program_);
}

void ProgramBuilder::add_rank_to(Workload& workload) {
  Program program = finish();
  const auto equal =
      std::ranges::find_if(workload.programs, [&](const auto& known) { return *known == program; });
  RankBinding& rank = workload.ranks.emplace_back(binding_);
  rank.program = static_cast<std::uint32_t>(equal - workload.programs.begin());
  if (equal == workload.programs.end()) {
    workload.programs.push_back(std::make_shared<const Program>(std::move(program)));
  }
}

std::uint32_t add_group_of_all(Workload& workload, std::uint32_t ranks) {
  Group all{.name = "all ranks", .ranks = std::vector<Rank>(ranks), .follows_dimensions = true};
  std::iota(all.ranks.begin(), all.ranks.end(), Rank{0});
  workload.groups.push_back(std::move(all));
  return size32(workload.groups) - 1;
}

}  // namespace astra::workloads
