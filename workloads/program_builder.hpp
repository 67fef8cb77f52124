#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// Builds one rank's program node by node. Each function that adds a node returns its index.
///
///     ProgramBuilder rank;
///     const auto backward = rank.compute("backward", 300us);
///     rank.collective("gradients", CollectiveKind::all_reduce, 1_MiB, group, {backward});
///     rank.add_rank_to(workload);
class ProgramBuilder {
 public:
  /// The nodes that a new one waits for. `kNone` among them is skipped.
  using After = std::vector<std::uint32_t>;

  /// Sets `node.name`. Its `partner`, if it has one, comes from `group` or `peer`.
  std::uint32_t add(Operation op, std::string_view name, const After& after = {});
  std::uint32_t compute(std::string_view name, Time duration, const After& after = {});
  /// A compute node that is made of `parts`, and named after the longest of them.
  std::uint32_t fused(Operation op, const std::vector<Fusion::Part>& parts,
                      const After& after = {});
  /// `group` is an index in `Workload::groups`.
  std::uint32_t collective(std::string_view name, CollectiveKind kind, Bytes size,
                           std::uint32_t group, const After& after = {});
  std::uint32_t send(std::string_view name, Peer to, Bytes size, const After& after = {});
  std::uint32_t receive(std::string_view name, Peer from, Bytes size, const After& after = {});
  std::uint32_t copy(std::string_view name, CopyPath path, Bytes size, const After& after = {});
  /// One more edge, which may point backwards. The caller keeps the graph free of cycles.
  void order(std::uint32_t before, std::uint32_t after);

  /// Makes the nodes from `first` on a loop, which must be as `Dependencies::Loop` says. Each round
  /// ends when `after` have. Returns the node that marks that end.
  std::uint32_t close_loop(std::uint32_t first, std::uint32_t times, const After& after);

  /// The number of a name in `Program::names`.
  [[nodiscard]] std::uint32_t name(std::string_view text);
  /// The program's number for one of `Workload::groups`, or for a peer, by first appearance.
  [[nodiscard]] std::uint32_t group(std::uint32_t index);
  [[nodiscard]] std::uint32_t peer(Peer peer);
  /// The same for the sizes of an uneven all-to-all, in `Program::splits`.
  [[nodiscard]] std::uint32_t splits(const std::shared_ptr<const Splits>& sizes);

  /// A node that was added, to amend it.
  [[nodiscard]] Operation& op(std::uint32_t index) { return program_.ops[index]; }
  [[nodiscard]] std::uint32_t size() const { return size32(program_.ops); }
  /// What the numbers of groups and peers stand for. Its `program` is left at 0.
  [[nodiscard]] const RankBinding& binding() const { return binding_; }

  /// Hands over the program. Only `binding` is of use afterwards.
  [[nodiscard]] Program finish();
  /// Finishes, and appends this as the next rank. An equal program that is there is shared.
  void add_rank_to(Workload& workload);

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::uint32_t append(const Operation& op, const After& after);

  Program program_;
  std::vector<Dependencies::Edge> edges_;
  std::vector<Dependencies::Loop> loops_;
  RankBinding binding_;
  std::unordered_map<std::string, std::uint32_t, NameHash, std::equal_to<>> names_;
  std::map<std::vector<Fusion::Part>, std::uint32_t> fusions_;
  std::map<std::uint32_t, std::uint32_t> groups_;
  std::map<std::pair<Rank, std::int64_t>, std::uint32_t> peers_;
};

/// Appends the group of ranks 0 to `ranks` - 1, and returns its index.
std::uint32_t add_group_of_all(Workload& workload, std::uint32_t ranks);

}  // namespace astra::workloads
