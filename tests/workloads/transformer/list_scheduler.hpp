#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::testing {

using namespace workloads;

/// Plays a workload by the engine's rules, slowly and plainly, with communication priced by hand.
class ListScheduler {
 public:
  struct Rules {
    bool single_stream = false;  ///< Otherwise one for each group and for each peer sent to.
    /// Seconds that a rank's node takes once it can run. A receive is not asked about.
    std::function<double(Rank, const Operation&)> seconds;
  };

  /// The finish time, or nothing if it stalls or if unlike collectives meet.
  static std::optional<double> play(const Workload& workload, Rules rules) {
    return ListScheduler{workload, std::move(rules)}.run();
  }

 private:
  using Task = std::pair<Rank, std::uint32_t>;
  using Slot = std::pair<OpKind, std::uint32_t>;
  using Channel = std::tuple<Rank, Rank, std::int64_t, std::int64_t>;

  struct RankState {
    std::vector<std::uint32_t> waits;
    std::set<std::uint32_t> ready;
    std::set<Slot> busy;
  };

  ListScheduler(const Workload& workload, Rules rules)
      : workload_{workload}, rules_{std::move(rules)} {}

  std::optional<double> run() {
    std::size_t left = 0;
    for (Rank rank = 0; rank < workload_.ranks.size(); ++rank) {
      const auto waits = program(rank).dependencies.waits();
      RankState& state = ranks_.emplace_back(RankState{{waits.begin(), waits.end()}});
      for (std::uint32_t i = 0; i < waits.size(); ++i) {
        if (waits[i] == 0) state.ready.insert(i);
      }
      left += waits.size();
      stirred_.insert(rank);
    }
    while (true) {
      for (const Rank rank : std::exchange(stirred_, {})) issue(rank);
      if (ends_.empty()) break;
      now_ = ends_.begin()->first;
      for (; !ends_.empty() && ends_.begin()->first == now_; --left) {
        end(ends_.extract(ends_.begin()).mapped());
      }
    }
    const auto unread = [](const auto& channel) { return channel.second > 0; };
    if (left > 0 || mismatch_ || std::ranges::any_of(arrived_, unread)) return std::nullopt;
    return now_;
  }

  [[nodiscard]] const Program& program(Rank rank) const {
    return *workload_.programs[workload_.ranks[rank].program];
  }
  [[nodiscard]] const Operation& node(Task task) const {
    return program(task.first).ops[task.second];
  }
  [[nodiscard]] Peer peer(Task task) const {
    return workload_.ranks[task.first].peers[node(task).partner];
  }
  [[nodiscard]] Slot slot(Task task) const {
    const OpKind kind = node(task).kind;
    if (kind == OpKind::compute) return {kind, 0};
    if (kind == OpKind::copy) return {kind, index_of(node(task).path)};
    if (rules_.single_stream) return {OpKind::send, 0};
    return {kind, kind == OpKind::send ? peer(task).rank : node(task).partner};
  }

  void issue(Rank rank) {
    RankState& state = ranks_[rank];
    std::erase_if(state.ready, [&](std::uint32_t index) {
      const Task task{rank, index};
      if (node(task).kind == OpKind::receive) return take_message(task);
      if (!state.busy.insert(slot(task)).second) return false;
      if (node(task).kind == OpKind::collective) {
        join(task);
      } else {
        ends_.emplace(now_ + rules_.seconds(rank, node(task)), task);
      }
      return true;
    });
  }

  bool take_message(Task task) {
    int& count = arrived_[{peer(task).rank, task.first, peer(task).tag, node(task).size.count}];
    if (count == 0) return false;
    --count;
    ends_.emplace(now_, task);
    return true;
  }

  void join(Task task) {
    const std::uint32_t group = workload_.ranks[task.first].groups[node(task).partner];
    std::vector<Task>& members = joined_[group];
    members.push_back(task);
    const Operation& first = node(members.front());
    if (first.collective != node(task).collective || first.size != node(task).size) {
      mismatch_ = true;
    }
    if (members.size() < workload_.groups[group].ranks.size()) return;
    const double time = now_ + rules_.seconds(task.first, node(task));
    for (const Task& member : std::exchange(members, {})) ends_.emplace(time, member);
  }

  void end(Task task) {
    RankState& state = ranks_[task.first];
    if (node(task).kind != OpKind::receive) state.busy.erase(slot(task));
    if (node(task).kind == OpKind::send) {
      ++arrived_[{task.first, peer(task).rank, peer(task).tag, node(task).size.count}];
      stirred_.insert(peer(task).rank);
    }
    for (const std::uint32_t next : program(task.first).dependencies.successors(task.second)) {
      if (--state.waits[next] == 0) state.ready.insert(next);
    }
    stirred_.insert(task.first);
  }

  const Workload& workload_;
  Rules rules_;
  double now_ = 0;
  bool mismatch_ = false;
  std::vector<RankState> ranks_;
  std::set<Rank> stirred_;
  std::multimap<double, Task> ends_;
  std::map<std::uint32_t, std::vector<Task>> joined_;
  std::map<Channel, int> arrived_;
};

}  // namespace astra::testing
