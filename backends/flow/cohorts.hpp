#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "astra_core/engine/pool.hpp"
#include "backends/flow/id_map.hpp"

namespace astra {

/// Flows grouped by their bottleneck, and the load that these cohorts put on each link. It keeps
/// the books for `MaxMinSolver`, which decides the rates.
///
/// Most links are never a bottleneck. Such a link counts each cohort at a ceiling a little above
/// its rate, and so hears nothing of a rate that moves under its ceiling. A link that cannot carry
/// the ceilings becomes tight, and counts the rates themselves.
class Cohorts {
 public:
  /// A cohort on a link, with the weight of those of its flows that are there.
  struct Tenant {
    double weight;
    std::uint32_t cohort;
    std::uint32_t share;
  };
  /// A resource while it has flows, or the cap of one flow.
  struct Link {
    double capacity = 0;
    double load = 0;  ///< At the cohorts' rates if it is tight, and at their ceilings if not.
    std::uint32_t cohort = kNone;     ///< Whose bottleneck it is. Then it is tight.
    std::uint32_t own_share = kNone;  ///< That cohort's.
    bool is_tight = false;
    bool is_disturbed = false;
    bool is_heavier = false;  ///< Its load has risen while it was disturbed.
    std::uint32_t flows = 0;
    double weight = 0;           ///< Of all its flows,
    double unplaced_weight = 0;  ///< and of those that have no cohort yet.
    std::uint32_t resource = kNone;
    std::vector<Tenant> tenants;
  };
  /// Names one of a flow's uses.
  struct UseId {
    std::uint32_t flow = kNone;
    std::uint32_t index = 0;
  };
  /// A flow on a link. The uses of a share form a list.
  struct Use {
    double weight;
    std::uint32_t link;
    std::uint32_t share = kNone;
    UseId previous;
    UseId next;
  };
  /// The flows of one cohort on one link.
  struct Share {
    double weight = 0;
    std::uint32_t link = 0;
    std::uint32_t cohort = 0;
    std::uint32_t flows = 0;
    std::uint32_t place_in_link = 0;
    std::uint32_t place_in_cohort = 0;
    UseId first;
  };

  explicit Cohorts(std::span<const Resource> resources);

  /// The flow loads no link until it is placed.
  std::uint32_t add_flow(std::span<const Load> loads, Bandwidth cap);
  void place_flow(std::uint32_t flow, std::uint32_t cohort);
  void remove_flow(std::uint32_t flow);
  /// Moves a share's flows to a cohort that is no faster, and appends them to `moved`.
  void move_flows(std::uint32_t share, std::uint32_t cohort, std::vector<std::uint32_t>& moved);

  /// The cohort ends when its last flow leaves, so it must be given one.
  std::uint32_t open_cohort(std::uint32_t link, double rate);
  /// Makes the share's link, which has no cohort, the bottleneck of the share's.
  void adopt(std::uint32_t share);
  void set_rate(std::uint32_t cohort, double rate);

  /// Calls `visit(link, is_heavier)` for each link that is full or a bottleneck, and whose load has
  /// changed since the last call. `visit` must change nothing here.
  void take_disturbed(const auto& visit) {
    for (const std::uint32_t id : disturbed_) {
      Link& link = links_[id];
      if (!link.is_disturbed) continue;
      link.is_disturbed = false;
      if (!link.is_tight && link.load > link.capacity) set_tight(id, true);
      if (link.is_tight) visit(id, link.is_heavier);
    }
    disturbed_.clear();
  }
  void mark_settled(std::uint32_t link) { links_[link].is_disturbed = false; }
  /// Sheds the rounding errors of a running sum.
  void correct_load(std::uint32_t link, double load) { links_[link].load = load; }
  /// Tight links that have been seen with much room go back to counting ceilings.
  void relax_links();

  [[nodiscard]] bool is_used(ResourceId resource) {
    return flow_count_ > 0 && link_of_[index_of(resource)] != kNone;
  }
  [[nodiscard]] const Link& link(std::uint32_t id) const { return links_[id]; }
  [[nodiscard]] const Share& share(std::uint32_t id) const { return shares_[id]; }
  [[nodiscard]] bool is_whole_cohort(std::uint32_t share) const {
    return shares_[share].flows == cohorts_[shares_[share].cohort].flows;
  }
  [[nodiscard]] std::span<const Use> uses(std::uint32_t flow) const { return flows_[flow].uses; }
  [[nodiscard]] std::uint32_t of(std::uint32_t flow) const { return flows_[flow].cohort; }
  [[nodiscard]] double rate(std::uint32_t cohort) const { return rates_[cohort]; }

 private:
  struct Flow {
    std::vector<Use> uses;
    std::uint32_t cohort = kNone;
  };
  /// A share as its cohort sees it.
  struct Holding {
    double weight;
    std::uint32_t link;
    std::uint32_t share;
  };
  struct Cohort {
    double ceiling = 0;
    std::uint32_t link = 0;
    std::uint32_t flows = 0;
    std::uint32_t tight = 0;  ///< How many of its holdings are on tight links. They come first.
    std::vector<Holding> holdings;
  };

  std::uint32_t open_link(std::uint32_t resource, Bandwidth capacity);
  [[nodiscard]] std::uint32_t find_share(std::uint32_t cohort, std::uint32_t link) const;
  std::uint32_t open_share(std::uint32_t cohort, std::uint32_t link);
  void close_share(std::uint32_t share);
  void add_weight(Share& share, double weight);
  void attach(UseId id, std::uint32_t cohort, std::uint32_t share);
  void detach(const Use& use);
  void leave_cohort(std::uint32_t cohort);
  void swap_holdings(Cohort& cohort, std::uint32_t first, std::uint32_t second);
  void set_tight(std::uint32_t link, bool is_tight);
  void disturb(std::uint32_t link, bool is_heavier);

  std::span<const Resource> resources_;
  IdMap link_of_;
  Pool<Link> links_;
  Pool<Flow> flows_;
  Pool<Share> shares_;
  Pool<Cohort> cohorts_;
  std::vector<double> rates_;  ///< By cohort; apart, since a look at a link needs nothing else.
  std::uint32_t flow_count_ = 0;
  std::vector<std::uint32_t> disturbed_;
  std::vector<std::uint32_t> roomy_;
};

}  // namespace astra
