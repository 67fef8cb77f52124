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

/// Builds one rank's program, operation by operation. Each function that adds an operation returns
/// its index.
///
///     ProgramBuilder rank;
///     const auto backward = rank.compute("backward", 300us);
///     rank.collective("gradients", CollectiveKind::all_reduce, 1_MiB, group, {backward});
///     rank.add_rank_to(workload);
class ProgramBuilder {
 public:
  /// The operations that a new one waits for. `kNone` among them is skipped.
  using After = std::vector<std::uint32_t>;

  /// Adds an operation under a name. Its `partner`, if it has one, must come from `group` or
  /// `peer`.
  std::uint32_t add(Operation op, std::string_view name, const After& after = {});
  std::uint32_t compute(std::string_view name, Time duration, const After& after = {});
  /// Adds a compute operation that is made of `parts`, and is named after the longest of them.
  std::uint32_t fused(Operation op, const std::vector<Fusion::Part>& parts,
                      const After& after = {});
  /// `group` is an index in `Workload::groups`.
  std::uint32_t collective(std::string_view name, CollectiveKind kind, Bytes size,
                           std::uint32_t group, const After& after = {});
  std::uint32_t send(std::string_view name, Peer to, Bytes size, const After& after = {});
  std::uint32_t receive(std::string_view name, Peer from, Bytes size, const After& after = {});
  std::uint32_t copy(std::string_view name, CopyPath path, Bytes size, const After& after = {});
  /// Adds one more dependency, which may point backwards. The caller keeps the graph free of
  /// cycles.
  void order(std::uint32_t before, std::uint32_t after);

  /// Makes a loop of the operations from `first` on, which must be as `Dependencies::Loop` says.
  /// Each round ends when those in `after` have. Returns the operation that marks that end.
  std::uint32_t close_loop(std::uint32_t first, std::uint32_t times, const After& after);

  /// The number of a name in `Program::names`.
  [[nodiscard]] std::uint32_t name(std::string_view text);
  /// The program's number for one of `Workload::groups`, or for a peer, by first appearance.
  [[nodiscard]] std::uint32_t group(std::uint32_t index);
  [[nodiscard]] std::uint32_t peer(Peer peer);
  /// The number of an uneven all-to-all's sizes in `Program::splits`.
  [[nodiscard]] std::uint32_t splits(const std::shared_ptr<const Splits>& sizes);

  /// An operation that was added, so that the caller can amend it.
  [[nodiscard]] Operation& op(std::uint32_t index) { return program_.ops[index]; }
  [[nodiscard]] std::uint32_t size() const { return size32(program_.ops); }
  /// The groups and peers that the program's numbers stand for. Its `program` is left at 0.
  [[nodiscard]] const RankBinding& binding() const { return binding_; }

  /// Hands over the program. Only `binding` is of use afterwards.
  [[nodiscard]] Program finish();
  /// Finishes the program, and gives it to the workload's next rank. If the workload has an equal
  /// program already, the ranks share that.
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
