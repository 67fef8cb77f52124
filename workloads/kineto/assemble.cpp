#include "workloads/kineto/assemble.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "astra_core/text.hpp"
#include "workloads/kineto/job_layout.hpp"
#include "workloads/recording.hpp"
#include "workloads/splits.hpp"

namespace astra::workloads::kineto {
namespace {

/// Splits may count rows and not elements, so only their proportions are used.
Splits::Member splits_of(const CommCall& call, std::size_t members) {
  Splits::Member member{call.input.value_or(Bytes{})};
  const std::vector<std::int64_t>& parts = call.splits;
  if (parts.size() != members || std::ranges::min(parts) == std::ranges::max(parts) ||
      std::ranges::max(parts) > INT64_MAX / std::ssize(parts)) {
    return member;
  }
  const std::int64_t whole = std::accumulate(parts.begin(), parts.end(), std::int64_t{0});
  for (const std::int64_t part : parts) member.parts.push_back(share_of(member.total, part, whole));
  return member;
}

class Assembly {
 public:
  Assembly(std::vector<RankDraft> drafts, std::uint32_t job_ranks, std::uint32_t ranks,
           const GroupLists& listed)
      : drafts_{std::move(drafts)},
        job_ranks_{job_ranks},
        job_{match_ranks(drafts_, job_ranks, listed)},
        workload_{.ranks = std::vector<RankBinding>(ranks), .format = WorkloadFormat::profile},
        layout_{job_, job_ranks, ranks, workload_.groups},
        uses_(drafts_.size()) {}

  Workload finish(Warnings& warnings) {
    for (std::uint32_t number = 0; number < job_.channels.size(); ++number) {
      const Channel& channel = job_.channels[number];
      if (channel.members.empty()) continue;
      for (const Channel::Participant& participant : channel.participants)
        uses_[participant.draft].groups.push_back(number);
      if (channel.is_pair) {
        settle_messages(channel, number);
      } else {
        settle_collectives(channel);
      }
    }
    bind_ranks();
    warn_of_kept_times(warnings);
    warn_of_groups(warnings);
    workload_.recording = std::make_shared<const Recording>(recording());
    for (RankDraft& draft : drafts_) {
      workload_.programs.push_back(std::make_shared<const Program>(std::move(draft.program)));
    }
    return std::move(workload_);
  }

 private:
  /// What a program's numbers of groups and peers stand for, in the recorded job.
  struct Uses {
    std::vector<std::uint32_t> groups;  ///< Entries of `MatchedJob::channels`.
    std::vector<Peer> peers;
  };

  [[nodiscard]] const CommCall& call(const Channel::Participant& participant,
                                     std::size_t index) const {
    return drafts_[participant.draft].calls[participant.calls[index]];
  }

  /// The member that came last waited for nobody, so its time is that of the transfer.
  void settle_collectives(const Channel& channel) {
    const bool keeps_splits = drafts_.size() == job_ranks_ && !layout_.resizes(channel);
    for (std::size_t index = 0; index < channel.participants[0].calls.size(); ++index) {
      const CommCall& lead = call(channel.participants[0], index);
      Operation op{.kind = OpKind::collective,
                   .collective = lead.operation.kind,
                   .axis = channel.axis,
                   .replay = Replay::after_last_rank,
                   .duration = Time::max()};
      Splits splits;
      bool agree_on_root = lead.rank != kUnknown && lead.rank < std::ssize(channel.members);
      for (const Channel::Participant& participant : channel.participants) {
        const CommCall& made = call(participant, index);
        const auto size = size_of(made, channel.members.size());
        if (!size) op.replay = Replay::always;
        op.size = std::max(op.size, size.value_or(Bytes{}));
        op.duration = std::min(op.duration, to_time(made.end - made.start));
        agree_on_root = agree_on_root && made.rank == lead.rank;
        if (op.collective == CollectiveKind::all_to_all && keeps_splits) {
          splits.members.push_back(splits_of(made, channel.members.size()));
        }
      }
      if (has_root(op.collective) && agree_on_root && !layout_.resizes(channel)) {
        op.root = static_cast<std::uint32_t>(lead.rank);
      }
      const auto uneven = splits.is_even() || op.replay == Replay::always
                              ? nullptr
                              : std::make_shared<const Splits>(std::move(splits));
      for (const Channel::Participant& participant : channel.participants) {
        Program& program = drafts_[participant.draft].program;
        Operation& own = program.ops[call(participant, index).program_op];
        op.name = own.name;
        op.partner = size32(uses_[participant.draft].groups) - 1;
        op.splits = uneven ? size32(program.splits) : kNone;
        if (uneven) program.splits.push_back(uneven);
        own = op;
      }
    }
  }

  /// NCCL moves a message only once both ends have posted it, unless it fits in its buffers. The
  /// engine's sends are eager, so a barrier goes before the message if the two ends overlapped in
  /// the recording.
  void settle_messages(const Channel& channel, std::uint32_t number) {
    const Channel::Participant& sender = channel.participants[0];
    const Channel::Participant& receiver = channel.participants[1];
    uses_[sender.draft].peers.push_back({channel.members[1], number});
    uses_[receiver.draft].peers.push_back({channel.members[0], number});
    for (std::size_t index = 0; index < sender.calls.size(); ++index) {
      const CommCall& sent = call(sender, index);
      const CommCall& received = call(receiver, index);
      const Nanos lead = job_.clock_offsets[receiver.draft] - job_.clock_offsets[sender.draft];
      const Nanos together =
          std::min(sent.end, received.end + lead) - std::max(sent.start, received.start + lead);
      const Nanos shortest = std::min(sent.end - sent.start, received.end - received.start);
      const bool overlapped = together > 0;
      const Time duration = to_time(std::max<Nanos>(overlapped ? together : shortest, 1));
      const auto size = size_of(sent, 2) ? size_of(sent, 2) : size_of(received, 2);
      for (const Channel::Participant& participant : channel.participants) {
        const Uses& uses = uses_[participant.draft];
        Operation* const own =
            &drafts_[participant.draft].program.ops[call(participant, index).program_op];
        if (overlapped) {
          own[-1] = {.kind = OpKind::collective,
                     .collective = CollectiveKind::barrier,
                     .axis = channel.axis,
                     .replay = Replay::always,
                     .name = own[-1].name,
                     .partner = size32(uses.groups) - 1};
        }
        own->axis = channel.axis;
        own->duration = duration;
        if (!size) continue;
        own->kind = &participant == &sender ? OpKind::send : OpKind::receive;
        own->partner = size32(uses.peers) - 1;
        own->size = *size;
      }
    }
  }

  void bind_ranks() {
    for (Rank rank = 0; rank < workload_.ranks.size(); ++rank) {
      const Rank original = layout_.original_of(rank);
      const auto recorded = std::ranges::lower_bound(drafts_, original, {}, &RankDraft::rank);
      RankBinding& binding = workload_.ranks[rank];
      binding.program = recorded != drafts_.end() && recorded->rank == original
                            ? static_cast<std::uint32_t>(recorded - drafts_.begin())
                            : original % size32(drafts_);
      for (const std::uint32_t number : uses_[binding.program].groups) {
        binding.groups.push_back(layout_.group_of(rank, job_.channels[number], number));
      }
      for (const auto& [peer, tag] : uses_[binding.program].peers) {
        binding.peers.push_back({layout_.counterpart(rank, peer), tag});
      }
    }
  }

  void warn_of_kept_times(Warnings& warnings) const {
    std::int64_t sizeless = 0;
    std::int64_t unmatched = 0;
    std::int64_t groupless = 0;
    std::int64_t messages = 0;
    std::int64_t foreign = 0;
    std::set<std::string> unknown_groups;
    for (const RankDraft& draft : drafts_) {
      foreign += draft.foreign_kernels;
      std::vector<bool> is_known;
      is_known.reserve(draft.groups.size());
      for (const GroupFacts& group : draft.groups) {
        is_known.push_back(!members_of(group, job_ranks_).empty());
      }
      for (const CommCall& made : draft.calls) {
        const Operation& op = draft.program.ops[made.program_op];
        if (op.kind != OpKind::transfer && op.replay != Replay::always) continue;
        if (made.operation.verb == Verb::send || made.operation.verb == Verb::receive) {
          ++messages;
        } else if (op.kind != OpKind::transfer || !size_of(made, 1)) {
          ++sizeless;
        } else if (is_known[made.group]) {
          ++unmatched;
        } else {
          ++groupless;
          unknown_groups.insert(excerpt(draft.groups[made.group].name));
        }
      }
    }
    const auto warn = [&](std::int64_t count, std::string_view what, std::string_view remedy) {
      if (count == 0) return;
      warnings.add(WarningCode::simplified,
                   fmt::format("{} keep their recorded time, whatever the network{}", what, remedy),
                   count);
    };
    warn(sizeless, "NCCL kernels without a size",
         "; profile with CPU activity and record_shapes=True, outside CUDA graphs");
    warn(groupless, "collectives without a group",
         fmt::format("; profile with PyTorch 2.3 or later, or list the ranks of {} in --groups",
                     fmt::join(unknown_groups, ", ")));
    warn(unmatched, "collectives that were not recorded on every member",
         "; record the same steps on every rank");
    warn(messages, "sends and receives without a size or a recorded peer",
         "; profile every rank, with PyTorch 2.5 or later");
    warn(foreign, "kernels and copies that communicate without NCCL", "");
  }

  void warn_of_groups(Warnings& warnings) const {
    if (std::ranges::any_of(job_.channels, &Channel::is_guessed)) {
      warnings.add(WarningCode::assumed, fmt::format("the profile names no groups, which PyTorch "
                                                     "does from 2.3; collectives that all {} ranks "
                                                     "were in at once are taken to span them all",
                                                     job_ranks_));
    }
    if (workload_.ranks.size() == job_ranks_) return;
    const auto resizes = [&](const Channel& channel) { return layout_.resizes(channel); };
    if (std::ranges::none_of(job_.channels, resizes)) {
      warnings.add(
          WarningCode::assumed,
          fmt::format(
              "the profile has no data-parallel group of known size, so going from {} to {} ranks "
              "changes no collective",
              job_ranks_, workload_.ranks.size()));
    }
  }

  /// Sums up the recorded times, and makes each rank wait until its recording began.
  ///
  /// Ranks begin and end a step at different times. From the first beginning to the last end would
  /// count that skew twice, and be longer than the step of any rank. So the recorded time is the
  /// longest of any one rank, and the clock starts that long before the last end.
  Recording recording() {
    Recording recording{.device = drafts_[0].device, .job_ranks = job_ranks_};
    Nanos end = INT64_MIN;
    Nanos longest = 0;
    for (std::size_t index = 0; index < drafts_.size(); ++index) {
      const Interval span = drafts_[index].span;
      end = std::max(end, span.end + job_.clock_offsets[index]);
      longest = std::max(longest, span.end - span.start);
    }
    recording.time = to_time(longest);
    const auto has_same_steps = [&](const RankDraft& draft) {
      return draft.steps == drafts_[0].steps;
    };
    if (std::ranges::all_of(drafts_, has_same_steps)) recording.steps = drafts_[0].steps;
    for (std::size_t index = 0; index < drafts_.size(); ++index) {
      RankDraft& draft = drafts_[index];
      const auto since_start = [&](Nanos time) {
        return to_time(std::max<Nanos>(time + job_.clock_offsets[index] - (end - longest), 0));
      };
      draft.program.ops[0].duration = since_start(draft.span.start);
      recording.ranks.push_back(draft.rank);
      recording.unexplained = std::max(recording.unexplained, to_time(draft.unexplained));
      std::vector<std::uint32_t>& ops = recording.mark_ops.emplace_back();
      for (std::size_t mark = 0; !recording.steps.empty() && mark < draft.marks.size(); ++mark) {
        const Time time = since_start(draft.marks[mark].time);
        if (index == 0) recording.marks.push_back(time);
        recording.marks[mark] = joint_mark(mark, recording.marks[mark], time);
        ops.push_back(draft.marks[mark].program_op);
      }
    }
    return recording;
  }

  std::vector<RankDraft> drafts_;
  std::uint32_t job_ranks_;
  MatchedJob job_;
  Workload workload_;
  JobLayout layout_;
  std::vector<Uses> uses_;  ///< By draft.
};

}  // namespace

Workload assemble(std::vector<RankDraft> drafts, std::uint32_t job_ranks, std::uint32_t ranks,
                  const GroupLists& listed, Warnings& warnings) {
  return Assembly{std::move(drafts), job_ranks, ranks, listed}.finish(warnings);
}

}  // namespace astra::workloads::kineto
