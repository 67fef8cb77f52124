#include "topologies/routing/live_hierarchy.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace astra::topologies {
namespace {

/// How often a message is hashed anew to its usual paths before a detour is sought.
constexpr std::uint32_t kRehashes = 64;

/// The end of a route, so that what is appended to it can be looked at and taken back.
struct RouteEnd {
  explicit RouteEnd(Route& marked)
      : route{&marked}, hops{marked.hops.size()}, latency{marked.latency} {}

  [[nodiscard]] std::span<const Hop> appended() const {
    return std::span{route->hops}.subspan(hops);
  }
  void restore() const {
    route->hops.resize(hops);
    route->latency = latency;
  }

  Route* route;
  std::size_t hops;
  Time latency;
};

}  // namespace

LiveHierarchy::LiveHierarchy(LayerHierarchy hierarchy, std::span<const LinkFault> faults)
    : hierarchy_{std::move(hierarchy)}, faults_{find_faults(hierarchy_, faults)} {
  for (const auto& [id, fault] : faults_) {
    if (fault.speed == 0) failed_.push_back(id);
  }
}

void LiveHierarchy::require_connected() const {
  if (failed_.empty()) return;
  const std::string split = detours().graph().find_split(
      hierarchy_.layers().back().span.value(),
      [&](std::uint32_t vertex) { return hierarchy_.vertex_name(vertex); });
  if (split.empty()) return;
  throw InputError{{faults_.at(failed_.front()).where.file},
                   "the failed links split the network: " + split,
                   "leave a link between the two sides, even a slow one"};
}

std::optional<Wire> LiveHierarchy::wire(LinkId id) const {
  std::optional<Wire> wire = hierarchy_.wire(id);
  if (const auto found = faults_.find(id); found != faults_.end()) {
    if (found->second.speed == 0) return std::nullopt;
    wire->link.bandwidth = scaled_rate(wire->link.bandwidth, found->second.speed);
  }
  return wire;
}

Bandwidth LiveHierarchy::injection(std::uint32_t endpoint) const {
  Bandwidth sum = hierarchy_.injection(endpoint);
  for (const auto& [id, fault] : faults_) {
    const Wire nominal = *hierarchy_.wire(id);
    if (nominal.src != endpoint) continue;
    sum.bytes_per_second -= nominal.link.bandwidth.bytes_per_second -
                            wire(id).value_or(Wire{}).link.bandwidth.bytes_per_second;
  }
  return sum;
}

/// The hop that sets a lone message's rate at nominal speeds, and its seconds a byte.
std::pair<Hop, double> LiveHierarchy::tightest(std::span<const Hop> hops) const {
  std::pair<Hop, double> tightest{};
  for (const Hop& hop : hops) {
    const double pace =
        hop.share / static_cast<double>(hierarchy_.wire(hop.link)->link.bandwidth.bytes_per_second);
    if (pace > tightest.second) tightest = {hop, pace};
  }
  return tightest;
}

/// `add_other` is given the usual hops if one of them has failed, and says whether it took a
/// detour.
void LiveHierarchy::reroute(std::uint64_t first_limit, Route& route, const auto& add_usual,
                            const auto& add_other) const {
  const RouteEnd end{route};
  add_usual();
  if (!meets_failure(end.appended())) return;
  const std::vector<Hop> usual{end.appended().begin(), end.appended().end()};
  const Time usual_latency = route.latency;
  end.restore();
  const bool is_detour = add_other(usual);
  route.latency = std::max(route.latency, usual_latency);

  const auto [usual_tightest, usual_pace] = tightest(usual);
  const bool is_faster = tightest(end.appended()).second < usual_pace * (1 - 1e-12);
  for (const Hop& hop : usual) {
    if ((is_detour && has_failed(hop.link)) || (is_faster && hop.link == usual_tightest.link)) {
      Trail{&route, first_limit}.add(index_of(hop.link), hop.share);
    }
  }
}

void LiveHierarchy::spray(std::uint32_t src, std::uint32_t dst, std::uint64_t first_limit,
                          Route& route) const {
  reroute(
      first_limit, route, [&] { hierarchy_.spray(src, dst, route); },
      [&](std::span<const Hop> usual) {
        if (spray_survivors(usual, {&route})) return false;
        const bool has_detour = !is_cut_off(src, dst);
        has_detour ? detours().spray(src, dst, {&route}) : hierarchy_.spray(src, dst, route);
        return has_detour;
      });
}

void LiveHierarchy::adapt(std::size_t first_hop, std::uint64_t first_limit, Route& route) const {
  const auto sprayed = std::span{route.hops}.subspan(first_hop);
  if (!meets_fault(sprayed) || meets_failure(sprayed)) return;
  std::map<std::uint32_t, std::uint32_t> numbers;
  const auto number = [&](std::uint32_t vertex) {
    return numbers.try_emplace(vertex, size32(numbers)).first->second;
  };
  std::vector<NumberedWire> wires;
  std::vector<Hop> limits;
  for (const Hop& hop : std::span{route.hops}.subspan(first_hop)) {
    if (index_of(hop.link) >= first_limit) {
      limits.push_back(hop);
      continue;
    }
    const Wire crossed = *wire(hop.link);
    wires.push_back({index_of(hop.link), {number(crossed.src), number(crossed.dst), crossed.link}});
  }
  const Time latency = route.latency;
  route.hops.resize(first_hop);
  ShortestPaths{size32(numbers), 0, wires}.spray(0, wires.back().wire.dst, {&route});
  route.hops.insert(route.hops.end(), limits.begin(), limits.end());
  route.latency = latency;
}

std::uint32_t LiveHierarchy::path_count(std::uint32_t src, std::uint32_t dst) const {
  Route unused;
  return failed_.empty() || find_survivor(src, dst, {}, unused) || is_cut_off(src, dst)
             ? hierarchy_.path_count(src, dst)
             : detours().path_count(src, dst);
}

void LiveHierarchy::path(std::uint32_t src, std::uint32_t dst, Pick pick, std::uint64_t first_limit,
                         Route& route) const {
  reroute(
      first_limit, route, [&] { hierarchy_.path(src, dst, pick, route); },
      [&](std::span<const Hop>) {
        if (find_survivor(src, dst, pick, route)) return false;
        const bool has_detour = !is_cut_off(src, dst);
        has_detour ? detours().path(src, dst, pick, {&route})
                   : hierarchy_.path(src, dst, pick, route);
        return has_detour;
      });
}

bool LiveHierarchy::has_failed(LinkId id) const { return std::ranges::binary_search(failed_, id); }

bool LiveHierarchy::meets_fault(std::span<const Hop> hops) const {
  return std::ranges::any_of(hops, [&](const Hop& hop) { return faults_.contains(hop.link); });
}

bool LiveHierarchy::meets_failure(std::span<const Hop> hops) const {
  return !failed_.empty() &&
         std::ranges::any_of(hops, [&](const Hop& hop) { return has_failed(hop.link); });
}

/// Sees the sprayed route as a random walk, and conditions it on meeting no failed link. The paths
/// that survive keep their proportions. Returns false, having added nothing, if there are none.
bool LiveHierarchy::spray_survivors(std::span<const Hop> hops, Trail trail) const {
  struct Stop {
    double traffic = 0;  ///< That left it before the failures.
    double reached = 0;  ///< The chance that the walk gets here,
    double arrives = 0;  ///< and that it gets from here to the end.
    Time latency{};
  };
  struct Step {
    Stop* from;
    Stop* to;
    Time latency;
    double chance = 0;
  };
  std::map<std::uint32_t, Stop> stops;
  std::vector<Step> steps;
  for (const Hop& hop : hops) {
    const Wire crossed = *hierarchy_.wire(hop.link);
    steps.push_back({&stops[crossed.src], &stops[crossed.dst], crossed.link.latency});
    steps.back().from->traffic += hop.share;
  }
  Stop& start = *steps.front().from;
  Stop& finish = *steps.back().to;
  start.reached = finish.arrives = 1;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    step.chance = has_failed(hops[index].link) ? 0 : hops[index].share / step.from->traffic;
    step.to->reached += step.from->reached * step.chance;
  }
  if (finish.reached == 0) return false;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    step->from->arrives += step->chance * step->to->arrives;
  }
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const auto& [from, to, latency, chance] = steps[index];
    const double share = from->reached * chance * to->arrives / finish.reached;
    if (share == 0) continue;
    trail.add(index_of(hops[index].link), share);
    to->latency = std::max(to->latency, checked_sum(from->latency, latency));
  }
  trail.wait(finish.latency);
  return true;
}

/// Appends the usual path for `pick`, or if that has failed another of the usual ones.
bool LiveHierarchy::find_survivor(std::uint32_t src, std::uint32_t dst, Pick pick,
                                  Route& route) const {
  const RouteEnd end{route};
  for (std::uint32_t attempt = 0; attempt <= kRehashes; ++attempt) {
    hierarchy_.path(src, dst, pick, route);
    if (!meets_failure(end.appended())) return true;
    end.restore();
    pick = {mix(pick.value, src), true};
  }
  return false;
}

/// The graph of the working links, at nominal speeds, since a slow link changes no route.
const ShortestPaths& LiveHierarchy::detours() const {
  std::call_once(detours_built_, [&] {
    std::vector<NumberedWire> edges;
    hierarchy_.for_each_link([&](LinkId id, Wire link) {
      if (hierarchy_.layers().size() > 1) link.is_scale_up = hierarchy_.layers().front().has(id);
      if (!has_failed(id)) edges.push_back({index_of(id), link});
    });
    detours_ =
        std::make_unique<ShortestPaths>(hierarchy_.vertex_count(), hierarchy_.endpoints(), edges);
    components_ = detours_->graph().strong_components();
  });
  return *detours_;
}

bool LiveHierarchy::is_cut_off(std::uint32_t src, std::uint32_t dst) const {
  static_cast<void>(detours());
  return components_[src] != components_[dst];
}

}  // namespace astra::topologies
