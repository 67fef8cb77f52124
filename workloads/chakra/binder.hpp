#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "workloads/chakra/group_resolver.hpp"

namespace astra::workloads {

/// Turns traces into the ranks of a workload: addresses become groups and peers, and drafts become
/// programs.
class RankBinder {
 public:
  /// The workload must have room for all its ranks. The three arguments must outlive the binder.
  RankBinder(Workload& workload, GroupResolver& groups, Warnings& warnings)
      : workload_{&workload}, groups_{&groups}, warnings_{&warnings} {}

  /// Gives a rank its groups and peers. Call it for each rank in order.
  void bind(Rank rank, const RankTrace& trace, const std::string& file);

  /// Makes the programs. Drafts that nothing else will bind are used up instead of copied.
  void finish(bool may_take_drafts);

 private:
  /// How a draft uses one of its addresses.
  struct Use {
    std::uint32_t first_op = kNone;
    std::uint32_t highest_root = 0;
    std::int64_t ops = 0;
    bool has_shards = false;
  };
  /// What becomes of the operations with one address.
  struct Fate {
    std::uint32_t partner = kNone;  ///< `kNone` keeps them at their recorded time.
    std::uint32_t shards = 1;
    friend auto operator<=>(const Fate&, const Fate&) = default;
  };
  struct Draft {
    std::vector<Use> uses;
    std::map<std::vector<Fate>, std::uint32_t> variants;  ///< The value is in `variants_`.
  };
  struct Variant {
    std::shared_ptr<Program> draft;
    std::vector<Fate> fates;
  };

  [[nodiscard]] Draft& draft_of(const RankTrace& trace);
  [[nodiscard]] Fate bind_group(Rank rank, const Address& address, const Use& use);
  [[nodiscard]] Fate bind_peer(Rank rank, const Address& address, OpKind kind, const Use& use);

  Workload* workload_;
  GroupResolver* groups_;
  Warnings* warnings_;
  std::map<const Program*, Draft> drafts_;
  std::vector<Variant> variants_;
  // The next three belong to the rank that is being bound.
  std::vector<Fate> fates_;
  std::map<std::uint32_t, std::uint32_t> group_numbers_;
  std::map<std::pair<Rank, std::int64_t>, std::uint32_t> peer_numbers_;
};

}  // namespace astra::workloads
