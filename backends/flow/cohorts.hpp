#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "astra_core/engine/pool.hpp"
#include "backends/flow/id_map.hpp"

namespace astra::backends {

/// A cohort is the flows that have one bottleneck, and therefore one rate. This class keeps the
/// cohorts, and the load that each puts on each link, for `MaxMinSolver`, which decides the rates.
///
/// Most links are never a bottleneck, so a link follows its flows only as closely as it must. It is
/// quiet while it could carry each flow at that flow's highest rate, and then knows nothing of
/// cohorts. Otherwise it counts each cohort at a ceiling a little above its rate, and hears nothing
/// of a rate that moves under its ceiling. A link that cannot carry the ceilings is tight, and
/// counts the rates themselves.
class Cohorts {
 public:
  /// A flow on a link, as the flow sees it.
  struct Use {
    double weight;
    std::uint32_t link;
    std::uint32_t place;  ///< Among the link's users.
  };
  /// A flow on a link, as the link sees it.
  struct User {
    std::uint32_t flow;
    std::uint32_t place;  ///< Among the flow's uses.
  };
  /// Those of a cohort's flows that are on a link, as the link sees them.
  struct Tenant {
    double weight;
    std::uint32_t cohort;
    std::uint32_t flows;
    std::uint32_t place;  ///< Among the cohort's holdings.
  };
  /// A resource that has had flows, or the cap of one flow.
  struct Link {
    double capacity = 0;
    double demand = 0;  ///< The load if each flow had its highest rate.
    std::vector<User> users;
    bool is_quiet = true;  ///< The members below are valid only while the link is not quiet.
    bool is_tight = false;
    bool is_disturbed = false;
    bool is_heavier = false;       ///< The load has risen since the link was disturbed.
    std::uint32_t cohort = kNone;  ///< The cohort whose bottleneck it is. Such a link is tight.
    double load = 0;        ///< At the cohorts' rates if it is tight, and else at their ceilings.
    double weight = 0;      ///< The weight of all its flows.
    double own_weight = 0;  ///< The weight of the flows of its own cohort.
    double unplaced_weight = 0;  ///< The weight of the flows that have no cohort yet.
    std::vector<Tenant> tenants;
    std::uint64_t youngest = 0;  ///< No tenant's cohort has a later `birth`.
  };

  explicit Cohorts(std::span<const Resource> resources);

  /// The flow loads no link until it is placed.
  std::uint32_t add_flow(std::span<const Load> loads, Bandwidth cap);
  void place_flow(std::uint32_t flow, std::uint32_t cohort);
  /// Removes some or all of one cohort's flows.
  void remove_flows(std::span<const std::uint32_t> flows);
  /// Moves the flows that a faster cohort has on a link to the link's own, and appends them to
  /// `moved`.
  void take_flows(std::uint32_t link, std::uint32_t faster, std::vector<std::uint32_t>& moved);

  /// The cohort ends when its last flow leaves, so it must be given one.
  std::uint32_t open_cohort(std::uint32_t link, double rate);
  /// Makes a link that has no cohort the bottleneck of one whose flows are all on it.
  void adopt(std::uint32_t link, const Tenant& tenant);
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
  /// Replaces a link's load, which is a running sum, with a value that has fewer rounding errors.
  void correct_load(std::uint32_t link, double load) { links_[link].load = load; }
  /// Lets links that have been seen with much room follow their flows less closely. Every flow must
  /// have been placed.
  void relax_links();

  [[nodiscard]] bool is_used(ResourceId resource) {
    if (flow_count_ == 0) return false;
    const std::uint32_t link = link_of_[index_of(resource)];
    return link != kNone && !links_[link].users.empty();
  }
  [[nodiscard]] std::uint32_t resources_met() const { return resources_met_; }
  [[nodiscard]] const Link& link(std::uint32_t id) const { return links_[id]; }
  /// Whether the tenant is all of its cohort.
  [[nodiscard]] bool is_whole(const Tenant& tenant) const {
    return tenant.flows == cohorts_[tenant.cohort].flows;
  }
  [[nodiscard]] std::span<const Use> uses(std::uint32_t flow) const { return flows_[flow].uses; }
  [[nodiscard]] std::uint32_t of(std::uint32_t flow) const { return cohort_of_[flow]; }
  [[nodiscard]] double rate(std::uint32_t cohort) const { return rates_[cohort]; }

 private:
  struct Flow {
    std::vector<Use> uses;
    double highest_rate = 0;    ///< What its cap and its narrowest link allow.
    bool has_cap_link = false;  ///< Its last use is of its cap.
  };
  /// A tenant, as its cohort sees it.
  struct Holding {
    double weight;
    std::uint32_t link;
    std::uint32_t place;  ///< Among the link's tenants.
  };
  struct Cohort {
    double ceiling = 0;
    std::uint64_t birth = 0;  ///< Counts the cohorts that have been opened.
    std::uint32_t link = 0;
    std::uint32_t flows = 0;
    std::uint32_t tight = 0;  ///< How many of its holdings are on tight links. They come first.
    std::vector<Holding> holdings;
  };

  /// Some flows on one link.
  struct Batch {
    double weight = 0;
    std::uint32_t flows = 0;
  };

  std::uint32_t open_link(Bandwidth capacity);
  void drop_uses(std::uint32_t flow);
  void wake(std::uint32_t link);
  void quieten(std::uint32_t link);
  [[nodiscard]] std::uint32_t find_tenant(std::uint32_t cohort, std::uint32_t link) const;
  void book(Link& link, Tenant& tenant, double weight);
  void join(std::uint32_t cohort, std::uint32_t link, Batch batch);
  void part(std::uint32_t cohort, std::uint32_t link, Batch batch);
  void drop_tenant(Link& link, std::uint32_t place);
  void close_tenant(Link& link, std::uint32_t place);
  void leave_cohort(std::uint32_t cohort, std::uint32_t flows);
  void swap_holdings(Cohort& cohort, std::uint32_t first, std::uint32_t second);
  void set_tight(std::uint32_t link, bool is_tight);
  void disturb(std::uint32_t link, bool is_heavier);

  std::span<const Resource> resources_;
  IdMap link_of_;
  Pool<Link> links_;
  Pool<Flow> flows_;
  Pool<Cohort> cohorts_;
  // These are apart from their records, since a look at a link needs nothing else.
  std::vector<double> rates_;
  std::vector<std::uint32_t> cohort_of_;  ///< By flow; none until it is placed.
  std::uint64_t births_ = 0;
  std::uint32_t flow_count_ = 0;
  std::uint32_t resources_met_ = 0;
  std::vector<std::uint32_t> disturbed_;
  std::vector<std::uint32_t> roomy_;
  std::vector<Batch> batches_;  ///< By link; empty between calls.
  std::vector<std::uint32_t> batched_;
};

}  // namespace astra::backends
