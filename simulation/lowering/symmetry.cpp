#include "simulation/lowering/symmetry.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "simulation/lowering/fingerprint.hpp"
#include "simulation/lowering/slice.hpp"

// Colour refinement: in each sweep, every part mixes its neighbours' colours into its own.

namespace astra::simulation {
namespace {

using Colours = std::vector<std::uint64_t>;

/// Mixes what was gathered for each part into its colour, and clears it for the next sweep.
void absorb(Colours& colours, Colours& gathered) {
  for (std::size_t index = 0; index < colours.size(); ++index) {
    colours[index] = mix(colours[index], std::exchange(gathered[index], 0));
  }
}

/// Counts the members of each class anew, where part i counts for `count(i)`.
void recount(Classes& classes, const auto& count) {
  std::ranges::fill(classes.sizes, 0);
  for (std::uint32_t part = 0; part < classes.of.size(); ++part) {
    classes.sizes[classes.of[part]] += count(part);
  }
}

void count_whole_job(Symmetry& symmetry, const Slice& slice) {
  const auto all_slices = [&](std::uint32_t) { return slice.copies(); };
  recount(symmetry.ranks, all_slices);
  recount(symmetry.connections, all_slices);
  recount(symmetry.communicators, [&](auto part) { return slice.communicator_copies[part]; });
  recount(symmetry.collectives, [&](auto part) { return slice.collective_copies[part]; });
  recount(symmetry.resources, [&](auto part) { return slice.links_counted(part); });
}

class Refinement {
 public:
  Refinement(const ExecutionGraph& graph, bool shared_resources,
             std::span<const std::uint64_t> speeds, const Slice* slice)
      : graph_{graph}, slice_{slice} {
    for (const RankSetup& rank : graph.ranks) {
      const std::uint64_t speed =
          speeds.empty() ? std::bit_cast<std::uint64_t>(rank.slowness) : speeds[ranks_.size()];
      ranks_.push_back(mix(mix(rank.program, rank.speed_profile), speed));
    }
    communicators_.assign(graph.communicator_sizes.begin(), graph.communicator_sizes.end());
    for (const Collective& collective : graph.collectives)
      collectives_.push_back(collective.schedule);
    for (const Connection& connection : graph.connections) {
      const std::uint64_t pace =
          mix_count(mix_count(0, connection.delay.count()), connection.rate_cap.bytes_per_second);
      connections_.push_back(mix_count(pace + (connection.is_sink ? 1 : 0), connection.size.count));
    }
    gathered_.resize(
        std::max({communicators_.size(), collectives_.size(), connections_.size(),
                  graph.fabric.resources().size(), std::size_t{graph.fabric.footprint_count()}}));
    if (shared_resources) {
      colour_links();
    } else {
      colour_by_own_links();
    }
    if (slice != nullptr) colour_by_copies();
  }

  // The sweep over links costs the most, so the ranks settle among themselves before each.
  std::optional<Symmetry> run() {
    std::size_t ranks = 0;
    std::size_t all = 0;
    for (;;) {
      std::size_t before = 0;
      do {
        sweep_ranks();
        before = std::exchange(ranks, Classes{ranks_}.first.size());
        if (ranks == ranks_.size() && slice_ == nullptr) return std::nullopt;
      } while (ranks != before);
      if (!footprints_.empty()) sweep_links();
      Symmetry symmetry{.ranks = Classes{ranks_},
                        .communicators = Classes{communicators_},
                        .collectives = Classes{collectives_},
                        .connections = Classes{connections_},
                        .resources = Classes{resources_}};
      const std::size_t count = ranks + symmetry.communicators.first.size() +
                                symmetry.collectives.first.size() +
                                symmetry.connections.first.size() +
                                symmetry.resources.first.size() + Classes{footprints_}.first.size();
      if (std::exchange(all, count) == count) return symmetry;
    }
  }

 private:
  [[nodiscard]] std::uint64_t colour_of(ResourceId resource) const {
    std::uint64_t colour = fingerprint(graph_.fabric.resource(resource));
    const auto found = graph_.changes.capacities.find(resource);
    if (found == graph_.changes.capacities.end()) return colour;
    for (const auto& [time, capacity] : found->second) {
      colour = mix_count(mix_count(colour, time.count()), capacity.bytes_per_second);
    }
    return colour;
  }

  void colour_links() {
    for (std::uint32_t index = 0; index < graph_.fabric.resources().size(); ++index) {
      resources_.push_back(colour_of(ResourceId{index}));
    }
    for (std::uint32_t index = 0; index < graph_.fabric.footprint_count(); ++index) {
      footprints_.push_back(mix_count(0, graph_.fabric.latency(FootprintId{index}).count()));
    }
  }

  /// Two parts with like neighbours in the slice have like ones in the job, if they stand for
  /// equally many.
  void colour_by_copies() {
    const auto add = [](Colours& parts, const auto& copies) {
      for (std::uint32_t part = 0; part < parts.size(); ++part) {
        parts[part] = mix(parts[part], copies(part));
      }
    };
    add(communicators_, [&](auto part) { return slice_->communicator_copies[part]; });
    add(collectives_, [&](auto part) { return slice_->collective_copies[part]; });
    add(resources_, [&](auto part) { return slice_->orbits[part].size; });
  }

  /// Alone, a collective is decided by how its routes load each link, whichever links those are.
  void colour_by_own_links() {
    for (std::uint32_t index = 0; index < collectives_.size(); ++index) {
      collectives_[index] = mix(collectives_[index], own_links(graph_.routes_of(index)));
    }
    for (std::size_t index = 0; index < connections_.size(); ++index) {
      connections_[index] =
          mix(connections_[index], own_links({&graph_.connections[index].footprint, 1}));
    }
  }

  std::uint64_t own_links(std::span<const FootprintId> routes) {
    const Fabric& fabric = graph_.fabric;
    std::uint64_t sum = 0;
    for (std::size_t route = 0; route < routes.size(); ++route) {
      sum += mix_count(route, fabric.latency(routes[route]).count());
      for (const Load& load : fabric.loads(routes[route])) {
        gathered_[index_of(load.resource)] += mix_weight(route, load.weight);
      }
    }
    for (const FootprintId route : routes) {
      for (const Load& load : fabric.loads(route)) {
        if (const std::uint64_t use = std::exchange(gathered_[index_of(load.resource)], 0);
            use != 0) {
          sum += mix(colour_of(load.resource), use);
        }
      }
    }
    return sum;
  }

  /// Each of the parts that ranks name learns which ranks name it, and as what.
  void tell(Colours& parts, const auto& named_by, const auto& part_of) {
    for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
      std::uint64_t binding = 0;
      for (const auto& named : named_by(rank))
        gathered_[part_of(named)] += mix(ranks_[rank], binding++);
    }
    absorb(parts, gathered_);
  }

  void sweep_ranks() {
    const auto calls = [&](std::uint32_t rank) { return graph_.calls_of(rank); };
    tell(communicators_, calls, [](const Call& call) { return call.communicator; });
    tell(collectives_, calls, [](const Call& call) { return call.collective; });
    tell(
        connections_, [&](std::uint32_t rank) { return graph_.endpoints_of(rank); },
        std::identity{});
    for (std::uint32_t rank = 0; rank < ranks_.size(); ++rank) {
      std::uint64_t colour = ranks_[rank];
      for (const Call& call : calls(rank)) {
        colour = mix(colour, communicators_[call.communicator] + collectives_[call.collective]);
      }
      for (const std::uint32_t endpoint : graph_.endpoints_of(rank))
        colour = mix(colour, connections_[endpoint]);
      ranks_[rank] = colour;
    }
  }

  /// Calls `visit(colour, route, footprint)` for each route of each collective and connection.
  void for_each_route(const auto& visit) {
    for (std::uint32_t index = 0; index < collectives_.size(); ++index) {
      std::uint64_t route = 1;
      for (const FootprintId footprint : graph_.routes_of(index)) {
        visit(collectives_[index], route++, index_of(footprint));
      }
    }
    for (std::size_t index = 0; index < connections_.size(); ++index) {
      visit(connections_[index], 0, index_of(graph_.connections[index].footprint));
    }
  }

  void sweep_links() {
    for_each_route([&](std::uint64_t user, std::uint64_t route, std::uint32_t footprint) {
      gathered_[footprint] += mix(user, route);
    });
    absorb(footprints_, gathered_);
    for (std::uint32_t index = 0; index < footprints_.size(); ++index) {
      for_each_counted_load(graph_.fabric, FootprintId{index}, slice_,
                            [&](const Load& load, std::uint32_t links) {
                              gathered_[index_of(load.resource)] +=
                                  links * mix_weight(footprints_[index], load.weight);
                            });
    }
    // What the slice puts on one link of an orbit, another slice puts on each of the others.
    if (slice_ != nullptr) {
      slice_->sum_by_orbit([&](std::uint32_t part) -> std::uint64_t& { return gathered_[part]; });
    }
    absorb(resources_, gathered_);
    for (std::uint32_t index = 0; index < footprints_.size(); ++index) {
      for_each_counted_load(
          graph_.fabric, FootprintId{index}, slice_, [&](const Load& load, std::uint32_t links) {
            gathered_[index] +=
                links * mix_weight(resources_[index_of(load.resource)], load.weight);
          });
    }
    absorb(footprints_, gathered_);
    for_each_route([&](std::uint64_t& user, std::uint64_t, std::uint32_t footprint) {
      user = mix(user, footprints_[footprint]);
    });
  }

  const ExecutionGraph& graph_;
  const Slice* slice_;
  Colours ranks_;
  Colours communicators_;
  Colours collectives_;
  Colours connections_;
  Colours footprints_;
  Colours resources_;
  Colours gathered_;
};

}  // namespace

// Open addressing, on fingerprints that are already well mixed. The table grows with the classes.
Classes::Classes(const std::vector<std::uint64_t>& fingerprints) : of(fingerprints.size()) {
  std::vector<std::uint32_t> table(16, kNone);
  const auto cell_for = [&](std::uint64_t wanted) -> std::uint32_t& {
    std::size_t cell = wanted & (table.size() - 1);
    while (table[cell] != kNone && fingerprints[first[table[cell]]] != wanted) {
      cell = (cell + 1) & (table.size() - 1);
    }
    return table[cell];
  };
  for (std::uint32_t index = 0; index < fingerprints.size(); ++index) {
    if (2 * first.size() > table.size()) {
      table.assign(4 * table.size(), kNone);
      for (std::uint32_t known = 0; known < first.size(); ++known) {
        cell_for(fingerprints[first[known]]) = known;
      }
    }
    std::uint32_t& number = cell_for(fingerprints[index]);
    if (number == kNone) {
      number = size32(first);
      first.push_back(index);
      sizes.push_back(0);
    }
    of[index] = number;
    ++sizes[number];
  }
}

std::optional<Symmetry> find_symmetry(const ExecutionGraph& graph, bool shared_resources,
                                      std::span<const std::uint64_t> speeds, const Slice* slice) {
  std::optional<Symmetry> symmetry = Refinement{graph, shared_resources, speeds, slice}.run();
  if (symmetry && slice != nullptr) count_whole_job(*symmetry, *slice);
  return symmetry;
}

}  // namespace astra::simulation
