#include "simulation/planning/block_times.hpp"

#include <algorithm>
#include <utility>

#include "astra_core/hash.hpp"
#include "workloads/transformer/step/paired_passes.hpp"

namespace astra::simulation::parallelism {

using workloads::PassKind;
using workloads::Role;

namespace {

/// The time of a forward and a backward pass, whole or split, whichever takes less. `time` gives
/// that of a `PassKind`.
double least_of_both(const auto& time, bool may_split) {
  using enum PassKind;
  const double whole = time(backward);
  return time(forward) +
         (may_split ? std::min(whole, time(input_gradient) + time(weight_gradient)) : whole);
}

}  // namespace

BlockTimes::BlockTimes(const Problem& problem, const Space& space, workloads::Plan plan,
                       WorkMeter& meter)
    : problem_{problem},
      space_{space},
      plan_{std::move(plan)},
      meter_{meter},
      blocks_{workloads::build_blocks(problem.model, plan_,
                                      {problem.machine.npu, plan_, problem.machine.npus})},
      nominal_{workloads::compute_times(blocks_)} {
  const Job& job = problem.job();
  for (const workloads::Block& block : blocks_.kinds) {
    const auto time = [&](PassKind pass) {
      return (block.*workloads::sequence_of(pass))
          .scaled_seconds(job.device_factor(), job.host_factor());
    };
    compute_.push_back(least_of_both(time, space.may_split_backward()));
    meter.add(WorkMeter::kAction, 3 * block.backward.actions().size());
  }
}

bool BlockTimes::has_all_to_alls() const {
  return std::ranges::any_of(blocks_.kinds, workloads::waits_for_all_to_all,
                             &workloads::Block::forward);
}

void BlockTimes::write_program(std::uint32_t block, PassKind pass, bool hides_waits) {
  const workloads::OpSequence& sequence = blocks_.kinds[block].*workloads::sequence_of(pass);
  if (sequence.actions().empty()) return;
  workloads::StepWriter writer{plan_};
  if (hides_waits) {
    workloads::play_without_waits(sequence, writer);
  } else {
    writer.play(sequence);
  }
  programs_.push_back({.block = block,
                       .pass = pass,
                       .hides_waits = hides_waits,
                       .program = {writer.close(), problem_.job(), problem_.settings.cluster}});
  meter_.add(WorkMeter::kCommOp);
  const RoleProgram& program = programs_.back().program;
  roles_.insert(roles_.end(), program.groups.begin(), program.groups.end());
  roles_.insert(roles_.end(), program.peers.begin(), program.peers.end());
}

void BlockTimes::write_programs() {
  using enum PassKind;
  const bool may_hide = space_.may_pair_passes() && has_all_to_alls();
  for (std::uint32_t block = 0; block < blocks_.kinds.size(); ++block) {
    for (const PassKind pass : {forward, backward, input_gradient, weight_gradient}) {
      if (pass > backward && !space_.may_split_backward()) break;
      write_program(block, pass, false);
      if (may_hide) write_program(block, pass, true);
    }
  }
  std::erase_if(roles_, [](Role role) {
    return workloads::kind_of(role.partner) == workloads::OpKind::receive;
  });
  std::ranges::sort(roles_);
  roles_.erase(std::unique(roles_.begin(), roles_.end()), roles_.end());
}

const PassTimes& BlockTimes::passes(PipelineReplica& replica, std::uint32_t stage,
                                    Outlook outlook) {
  if (programs_.empty()) write_programs();
  std::uint64_t print = 0;
  for (const Role role : roles_) print = mix(print, replica.fingerprint(stage, role, outlook));
  const std::pair key{print, replica.slowness(stage)};
  if (const auto known = passes_.find(key); known != passes_.end()) return known->second;

  // Each pass is played as a rank of its own. In a context ring all ranks do alike, so a pass sends
  // to itself.
  TimedRun run{problem_.machine.npu.overlap_loss};
  for (Rank rank = 0; rank < programs_.size(); ++rank) {
    run.add_rank(
        programs_[rank].program, key.second,
        [&](Role role, const collectives::CollectiveRequest& request) {
          return replica.seconds(stage, role, request, outlook);
        },
        [&](Role role) { return workloads::Peer{rank, replica.peer(stage, role).tag}; });
  }
  meter_.add(WorkMeter::kTimedTask, run.tasks() + (20 * programs_.size()));
  const std::vector<double> finishes = run.finishes();
  PassTimes times;
  times.by_kind.fill(workloads::PerBlock(nominal_.size()));
  times.hidden = times.by_kind;
  for (Rank rank = 0; rank < programs_.size(); ++rank) {
    const PassProgram& made = programs_[rank];
    if (!made.hides_waits) times.by_kind[index_of(made.pass)][made.block] = finishes[rank];
    // The program without waits comes later.
    // The program without waits comes later.
    times.hidden[index_of(made.pass)][made.block] = finishes[rank];
  }
  for (std::size_t block = 0; block < nominal_.size(); ++block) {
    times.both.push_back(times.of(PassKind::forward)[block] + times.of(PassKind::backward)[block]);
    const auto hidden = [&](PassKind pass) { return times.hidden[index_of(pass)][block]; };
    const auto waits = [&](PassKind pass) { return times.of(pass)[block] - hidden(pass); };
    // The waits that a pair hides still follow one another.
    times.least.push_back(std::max(least_of_both(hidden, space_.may_split_backward()),
                                   least_of_both(waits, space_.may_split_backward())));
  }
  return passes_[key] = std::move(times);
}

}  // namespace astra::simulation::parallelism
