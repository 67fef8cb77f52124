#include "collectives/synthesis/cut_bound.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "collectives/max_flow.hpp"
#include "collectives/synthesis/disjoint_sets.hpp"

namespace astra::collectives::synthesis {
namespace {

/// The limit on the maximum flows that are found, times the links that each one visits.
constexpr std::size_t most_flow_work(Effort effort) {
  return effort == Effort::fast ? 200'000 : (effort == Effort::normal ? 5'000'000 : 200'000'000);
}

using MemberSet = std::vector<bool>;

/// The buffers that must leave a set of `inside` members.
double buffers_leaving(CollectiveKind kind, double members, double inside, bool has_root) {
  if (kind == CollectiveKind::all_reduce) return 1;
  if (kind == CollectiveKind::broadcast) return has_root ? 1 : 0;
  if (kind == CollectiveKind::all_gather) return inside / members;
  return (members - inside) / members * (kind == CollectiveKind::all_to_all ? inside : 1);
}

/// The first half of the members by number, and then the islands that the links from some speed up
/// leave, the largest islands first.
std::vector<MemberSet> sets_to_try(RateGraph graph, std::span<const std::uint32_t> members) {
  std::vector<std::uint32_t> sorted{members.begin(), members.end()};
  std::ranges::sort(sorted);
  MemberSet half;
  for (const std::uint32_t vertex : members) half.push_back(vertex < sorted[sorted.size() / 2]);

  const std::size_t most =
      std::max<std::size_t>(most_flow_work(Effort::fast) / graph.arcs.size(), 2);
  std::vector<MemberSet> sets;
  std::ranges::sort(graph.arcs, std::greater{}, &RateGraph::Arc::rate);
  auto joined = disjoint_sets(graph.vertices());
  for (auto next = graph.arcs.begin(); next != graph.arcs.end();) {
    for (const double alike = 0.8 * next->rate; next != graph.arcs.end() && next->rate >= alike;
         ++next) {
      joined.union_set(next->src, next->dst);
    }
    std::map<std::size_t, std::vector<std::uint32_t>> islands;
    for (std::uint32_t member = 0; member < members.size(); ++member) {
      islands[joined.find_set(members[member])].push_back(member);
    }
    std::size_t taken = 0;
    for (const auto& [name, island] : islands) {
      if (island.size() == 1 || island.size() == members.size() || taken++ >= most) continue;
      MemberSet& set = sets.emplace_back(members.size());
      for (const std::uint32_t member : island) set[member] = true;
    }
  }
  sets.push_back(std::move(half));
  std::ranges::reverse(sets);
  sets.resize(std::min(sets.size(), most));
  return sets;
}

class Cuts {
 public:
  Cuts(const RateGraph& graph, CollectiveKind kind, std::span<const std::uint32_t> members,
       std::uint32_t root)
      : graph_{graph}, kind_{kind}, members_{members}, root_{root} {
    for (const RateGraph::Arc& arc : graph.arcs) unlimited_ += arc.rate;
  }

  [[nodiscard]] RateBound bound() const { return bound_; }

  void try_single_members() {
    std::vector<double> into(graph_.vertices());
    std::vector<double> out_of(graph_.vertices());
    for (const auto& [src, dst, rate] : graph_.arcs) {
      out_of[src] += rate;
      into[dst] += rate;
    }
    for (std::uint32_t member = 0; member < members_.size(); ++member) {
      require(count() - 1, member != root_, into[members_[member]], "the links into one NPU");
      require(1, member == root_, out_of[members_[member]], "the links out of one NPU");
    }
  }

  void try_likely_sets() {
    const std::uint32_t sink = graph_.vertices() + 1;
    for (const MemberSet& set : sets_to_try(graph_, members_)) {
      for (const bool side : {true, false}) {
        std::vector<FlowArc> arcs = links(false);
        for (std::size_t member = 0; member < members_.size(); ++member) {
          arcs.push_back(set[member] == side ? FlowArc{source(), members_[member], unlimited_}
                                             : FlowArc{members_[member], sink, unlimited_});
        }
        require(static_cast<double>(std::ranges::count(set, side)), set[root_] == side,
                max_flow(sink + 1, arcs, source(), sink), "the links out of a set of NPUs");
      }
    }
  }

  /// A source feeds each root at the rate that the bound so far allows. If some member cannot take
  /// in all of that, the cut that stops it is tighter, and gives the next rate. A member that has
  /// passed joins the source, since every cut that leaves it out has been seen; the later flows are
  /// then short. With `reversed`, the roots take in what the others send.
  void try_all_sets(bool reversed) {
    const bool has_shares =
        kind_ != CollectiveKind::all_reduce && kind_ != CollectiveKind::broadcast;
    std::vector<FlowArc> arcs = links(reversed);
    for (const std::uint32_t vertex : members_) arcs.push_back({source(), vertex});
    MaximumFlow network{source() + 1, arcs, source()};
    for (std::uint32_t sink = 0; sink < members_.size();) {
      const double rate = 1 / bound_.time;
      for (std::uint32_t member = 0; member < members_.size(); ++member) {
        const bool has_joined = member < sink || (!has_shares && member == root_);
        network.set_capacity(graph_.arcs.size() + member,
                             has_joined ? unlimited_ : (has_shares ? rate / count() : 0));
      }
      if (network.into(members_[sink]) >= (1 - 1e-9) * rate) {
        ++sink;
        continue;
      }
      double leaving = 0;
      for (const FlowArc& arc : std::span{arcs}.first(graph_.arcs.size())) {
        if (network.is_before_cut(arc.from) && !network.is_before_cut(arc.to)) {
          leaving += arc.capacity;
        }
      }
      const auto inside = static_cast<double>(std::ranges::count_if(
          members_, [&](std::uint32_t vertex) { return network.is_before_cut(vertex); }));
      require(reversed ? count() - inside : inside, true, leaving,
              "the links out of a set of NPUs");
      if (1 / bound_.time >= rate) ++sink;  // Only rounding held the flow back.
    }
  }

 private:
  [[nodiscard]] double count() const { return static_cast<double>(members_.size()); }
  [[nodiscard]] std::uint32_t source() const { return graph_.vertices(); }

  [[nodiscard]] std::vector<FlowArc> links(bool reversed) const {
    std::vector<FlowArc> arcs;
    arcs.reserve(graph_.arcs.size() + members_.size());
    for (const auto& [src, dst, rate] : graph_.arcs) {
      arcs.push_back(reversed ? FlowArc{dst, src, rate} : FlowArc{src, dst, rate});
    }
    return arcs;
  }

  void require(double inside, bool has_root, double rate, std::string_view reason) {
    const double time = buffers_leaving(kind_, count(), inside, has_root) / rate;
    if (time > bound_.time * (1 + 1e-12)) bound_ = {time, reason};
  }

  const RateGraph& graph_;
  CollectiveKind kind_;
  std::span<const std::uint32_t> members_;
  std::uint32_t root_;
  double unlimited_ = 0;
  RateBound bound_;
};

}  // namespace

RateBound cut_bound(const RateGraph& graph, CollectiveKind kind,
                    std::span<const std::uint32_t> members, std::uint32_t root, Effort effort) {
  using enum CollectiveKind;
  Cuts cuts{graph, kind, members, root};
  cuts.try_single_members();
  if (kind == all_to_all || members.size() * graph.arcs.size() > most_flow_work(effort)) {
    cuts.try_likely_sets();
    return cuts.bound();
  }
  if (kind != reduce_scatter) cuts.try_all_sets(false);
  if (kind == reduce_scatter || kind == all_reduce) cuts.try_all_sets(true);
  return cuts.bound();
}

}  // namespace astra::collectives::synthesis
