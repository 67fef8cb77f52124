#include "collectives/synthesis/files/custom_traces.hpp"

#include <unordered_map>

#include "workloads/program_builder.hpp"

namespace astra::collectives::synthesis {

using workloads::ProgramBuilder;

workloads::Workload custom_traces(const Timetable& timetable, Bytes chunk) {
  struct Member {
    ProgramBuilder program;
    std::unordered_map<std::uint32_t, ProgramBuilder::After> arrivals;  ///< By chunk.
  };
  struct Turn {
    std::int64_t tag = 0;
    std::uint32_t last_send = kNone;
  };
  std::vector<Member> members(timetable.task.members);
  std::vector<Turn> turns(timetable.links.size());
  for (const Move& move : timetable.moves) {
    const auto [src, dst, duration] = timetable.links[move.link];
    Turn& turn = turns[move.link];
    ProgramBuilder::After after = members[src].arrivals[move.chunk];
    after.push_back(turn.last_send);
    turn.last_send = members[src].program.send("send", {dst, turn.tag}, chunk, after);
    members[dst].arrivals[move.chunk].push_back(
        members[dst].program.receive("receive", {src, turn.tag++}, chunk));
  }
  workloads::Workload workload{std::string{name_of(timetable.task.kind, kKinds)}};
  for (Member& member : members) member.program.add_rank_to(workload);
  return workload;
}

}  // namespace astra::collectives::synthesis
