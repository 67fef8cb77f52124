#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "astra_core/engine/event_queue.hpp"
#include "astra_core/engine/network.hpp"
#include "astra_core/engine/pool.hpp"
#include "backends/flow/arena.hpp"
#include "backends/flow/finish_heap.hpp"

namespace astra::backends {

/// Transfers as fluids that share resources max-min fairly.
///
/// A transfer is first timed as if alone, in integers. Only if it meets another does it get a rate
/// from an `Arena`.
class FlowNetwork final : public Network {
 public:
  /// Whether all transfers share one copy of the resources, or each owner has a copy to itself.
  enum class Sharing : std::uint8_t { among_all, within_owner };

  FlowNetwork(const Fabric& fabric, Sharing sharing);
  FlowNetwork(const FlowNetwork&) = delete;
  FlowNetwork& operator=(const FlowNetwork&) = delete;

  void start(Time now, const Transfer& transfer) override;
  [[nodiscard]] Time next_event() override;
  [[nodiscard]] NetworkEvents advance_to(Time now) override;

  struct Unsent {
    TransferId id;
    Bytes left;
  };
  /// Takes these transfers off the network, which will not report them. `now` is as in `start`.
  [[nodiscard]] std::vector<Unsent> withdraw(Time now,
                                             const std::function<bool(TransferId)>& is_chosen);

 private:
  /// The load that limits a footprint when nothing is in the way.
  struct Pace {
    Bandwidth capacity;  ///< Zero until the footprint is first used.
    double weight = 0;   ///< Zero if it has no load.
    Bytes last_size;     ///< Transfers repeat their size, and a 128-bit division is dear.
    Time last_time{};
  };
  /// A transfer whose last byte has not left.
  struct Active {
    TransferId id;
    FootprintId footprint{};
    std::uint32_t group = 0;
    std::uint32_t claim = kNone;  ///< In its arena, while it is alone there.
    bool is_shared = false;       ///< It has met another transfer.
    bool is_under_way = false;
    Bandwidth cap;
    Time lag{};       ///< From its last byte to its arrival.
    Time earliest{};  ///< When its last byte would leave if it stayed alone.
    Time start{};
    Bytes size;
  };
  /// Transfers that may share resources with one another: those of an owner or of all, and either
  /// on one dense part of the fabric or on none.
  struct Group {
    std::unique_ptr<Arena> arena;
    std::uint32_t part = kNone;  ///< In `dense_`.
    std::uint32_t active = 0;
    std::uint32_t sole = kNone;  ///< A transfer needs no arena until its group has a second.
    bool is_unsolved = false;
  };

  [[nodiscard]] std::uint32_t group_of(const Transfer& transfer);
  [[nodiscard]] Pace find_pace(FootprintId footprint) const;
  [[nodiscard]] Time time_alone(FootprintId footprint, Bytes size);
  [[nodiscard]] double bytes_left_alone(const Active& transfer) const;
  void enter_arena(std::uint32_t group, std::uint32_t slot);
  void share(Arena& arena, std::uint32_t component, std::uint32_t slot);
  void drop_idle_arenas();
  void note_unsolved(std::uint32_t group);
  void update_group(std::uint32_t number);
  void update_rates();
  void leave_group(std::uint32_t slot);
  void finish(std::uint32_t slot);

  std::optional<Fabric> essential_;
  const Fabric& fabric_;  ///< The essential one, if there is one.
  DenseParts dense_;
  Sharing sharing_;
  Time now_{};
  std::vector<Pace> paces_;
  Pool<Active> transfers_;
  std::vector<Group> groups_;
  /// By owner and part, if the fabric has dense parts. Otherwise a group has its owner's number.
  std::unordered_map<std::uint64_t, std::uint32_t> group_numbers_;
  std::vector<std::uint32_t> unsolved_;
  std::size_t arena_growth_ = 0;  ///< Since idle arenas were last dropped.
  std::size_t arena_allowance_ = 0;

  /// When each transfer would end alone. The entry of one that has met another stays, and is
  /// ignored.
  EventQueue<std::uint32_t> lone_finishes_;
  FinishHeap<> shared_finishes_;  ///< The first of each group.

  std::vector<std::uint32_t> met_;
  std::vector<std::uint32_t> due_;
  std::vector<TransferId> sent_;
  std::vector<Arrival> arrivals_;
};

}  // namespace astra::backends
