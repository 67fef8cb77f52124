#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "simulation/lowering/tasks.hpp"
#include "workloads/transformer/step/stage_program.hpp"

namespace astra::simulation::parallelism {

/// One of the generator's programs, lowered for the engine, with the role of each group and peer.
struct RoleProgram {
  RoleProgram(workloads::StageProgram made, const Job& job, const Cluster& cluster);

  std::vector<workloads::Partner> groups;
  std::vector<workloads::Role> peers;
  LoweredProgram lowered;

  [[nodiscard]] workloads::Role role_of(const LoweredProgram::Endpoint& endpoint) const {
    if (!endpoint.copy) return peers[endpoint.peer];
    return *endpoint.copy == workloads::CopyPath::to_host ? workloads::Partner::to_host
                                                          : workloads::Partner::from_host;
  }
};

/// Plays a few ranks on the simplest network, where each communication op takes a set time and a
/// collective waits for no other rank. All the engine's other rules apply.
class TimedRun {
 public:
  /// Gives the seconds of a collective, or of a send or a copy of the request's size.
  using Seconds = std::function<double(workloads::Role, const collectives::CollectiveRequest&)>;
  /// Gives the other end of a send or a receive, among this run's ranks.
  using Peers = std::function<workloads::Peer(workloads::Role)>;

  explicit TimedRun(double overlap_loss) { graph_.overlap_loss = overlap_loss; }

  void add_rank(const RoleProgram& program, double slowness, const Seconds& seconds,
                const Peers& peers);
  /// The seconds after which each rank is done.
  [[nodiscard]] std::vector<double> finishes() const;
  [[nodiscard]] std::size_t tasks() const { return tasks_; }

 private:
  void add_calls(const RoleProgram& program, const Seconds& seconds);
  void add_endpoints(const RoleProgram& program, const Seconds& seconds, const Peers& peers);

  ExecutionGraph graph_;
  std::map<std::tuple<Rank, Rank, std::int64_t, Bytes>, std::uint32_t> connections_;
  std::size_t tasks_ = 0;
};

}  // namespace astra::simulation::parallelism
