#include "collectives/synthesis/search/bounds.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "astra_core/hash.hpp"
#include "collectives/synthesis/disjoint_sets.hpp"
#include "collectives/synthesis/search/balance.hpp"

// Every bound has one form: some links must carry so many chunks, and a link that loses d before
// its first and after its last carries floor((T - d) / duration) of them in a time T.

namespace astra::collectives::synthesis {
namespace {

/// Visits of links that each of the searches for a bound may make.
constexpr double kBoundWork = 3e7;

struct Carrier {
  Time duration{};
  Time lost{};
  std::int64_t worth = 1;  ///< What each of its chunks counts for.
};

bool suffices(std::span<const Carrier> carriers, std::int64_t need, Time time) {
  __int128_t carried = 0;
  for (const auto& [duration, lost, worth] : carriers) {
    if (time > lost) carried += __int128_t{(time - lost) / duration} * worth;
  }
  return carried >= need;
}

void raise_to(Bound& bound, Time time, std::string_view reason) {
  if (time > bound.time) bound = {time, reason};
}

void require(Bound& bound, std::span<const Carrier> carriers, std::int64_t need,
             std::string_view reason) {
  if (suffices(carriers, need, bound.time)) return;
  Time short_of = bound.time;
  Time enough = checked_sum(short_of, carriers.front().duration);
  while (!suffices(carriers, need, enough)) enough = checked_product(enough, 2);
  while (enough - short_of > Time{1}) {
    const Time middle = short_of + ((enough - short_of) / 2);
    (suffices(carriers, need, middle) ? enough : short_of) = middle;
  }
  bound = {enough, reason};
}

std::vector<Carrier> carriers_of(const LinkModel& model, std::span<const std::uint32_t> links) {
  std::vector<Carrier> carriers;
  carriers.reserve(links.size());
  for (const std::uint32_t link : links) carriers.push_back({model.links[link].duration});
  return carriers;
}

/// The chunks that must get from a set of `inside` members to the others.
std::int64_t crossing(const Task& task, std::int64_t inside, bool has_root) {
  if (task.kind == CollectiveKind::broadcast) return has_root ? task.chunks_each : 0;
  if (task.kind == CollectiveKind::all_reduce) return task.blocks();
  const std::int64_t copies = task.kind == CollectiveKind::all_to_all ? task.members - inside : 1;
  return inside * copies * task.chunks_each;
}

/// For p parts to learn each other's terms of a sum takes 2 (p - 1) messages between them (Harary
/// and Schwenk, 1974). The parts are those that the links up to some speed join.
void require_gossip(Bound& bound, const LinkModel& model, const Task& task) {
  std::vector<TimedLink> links = model.links;
  std::ranges::sort(links, {}, &TimedLink::duration);
  auto parts = disjoint_sets(model.members);
  std::int64_t count = model.members;
  for (auto next = links.begin(); count > 1;) {
    std::vector<Carrier> between;
    for (const TimedLink& link : std::span{next, links.end()}) {
      if (parts.find_set(link.src) != parts.find_set(link.dst)) between.push_back({link.duration});
    }
    require(bound, between, 2 * (count - 1) * task.blocks(),
            count == model.members ? "the capacity of all the links"
                                   : "the capacity of the slower links");
    const Time alike = next->duration + (next->duration / 4);
    for (; next != links.end() && next->duration <= alike; ++next) {
      if (parts.find_set(next->src) == parts.find_set(next->dst)) continue;
      parts.union_set(next->src, next->dst);
      --count;
    }
  }
}

/// The chunks of the m owners that are farthest from a member cannot enter it over a link until the
/// nearest of them has reached that link.
void require_far_chunks(Bound& bound, const LinkModel& model, const Task& task,
                        const Distances& distances, std::uint32_t member) {
  std::vector<std::uint32_t> owners{task.root};
  if (task.kind != CollectiveKind::broadcast) {
    owners.resize(model.members);
    std::iota(owners.begin(), owners.end(), 0U);
    std::ranges::sort(owners, std::greater{}, [&](std::uint32_t owner) {
      return std::pair{distances.between(owner, member), owner};
    });
  }
  std::erase(owners, member);
  const std::vector<std::uint32_t>& links = model.into[member];
  std::vector<Carrier> carriers = carriers_of(model, links);
  for (Carrier& carrier : carriers) carrier.lost = Time::max();
  std::int64_t need = 0;
  for (const std::uint32_t owner : owners) {
    for (std::size_t at = 0; at < links.size(); ++at) {
      carriers[at].lost =
          std::min(carriers[at].lost, distances.between(owner, model.links[links[at]].src));
    }
    need = task.kind == CollectiveKind::all_reduce ? task.blocks() : need + task.chunks_each;
    require(bound, carriers, need, "the links into one NPU, and the way to them");
    if (task.kind == CollectiveKind::all_reduce) return;
  }
}

/// Grows sets of members along their strongest links, and tries each as a cut, both ways.
class CutSearch {
 public:
  CutSearch(Bound& bound, const LinkModel& model, const Task& task, const Distances& distances)
      : bound_{bound}, model_{model}, task_{task}, distances_{distances} {}

  [[nodiscard]] bool has_work_left() const { return work_ < kBoundWork; }

  void grow_from(std::uint32_t seed) {
    inside_.assign(model_.members, 0);
    std::vector<double> attachment(model_.members);
    std::uint64_t fingerprint = 0;
    for (std::uint32_t size = 1, next = seed; size < model_.members && has_work_left(); ++size) {
      inside_[next] = 1;
      for (const auto* links : {&model_.into[next], &model_.out_of[next]}) {
        for (const std::uint32_t link : *links) {
          const auto [src, dst, duration] = model_.links[link];
          if (const std::uint32_t other = src == next ? dst : src; inside_[other] == 0) {
            attachment[other] += 1 / to_seconds(duration);
          }
        }
      }
      attachment[next] = -1;
      fingerprint += mix(0, next);
      if (tried_.insert(fingerprint).second) {
        try_cut(1, size, seed);
        try_cut(0, model_.members - size, seed);
      }
      work_ += model_.members;
      next = static_cast<std::uint32_t>(std::ranges::max_element(attachment) - attachment.begin());
    }
  }

 private:
  void try_cut(std::uint8_t side, std::uint32_t size, std::uint32_t seed) {
    const std::int64_t need = crossing(task_, size, inside_[task_.root] == side);
    if (need == 0) return;
    // A member whose data every one of those chunks must carry, if there is one.
    std::uint32_t origin = task_.kind == CollectiveKind::broadcast ? task_.root : kNone;
    if (task_.kind == CollectiveKind::all_reduce && side == 1) origin = seed;
    leaving_.clear();
    for (const TimedLink& link : model_.links) {
      if (inside_[link.src] == side && inside_[link.dst] != side) leaving_.push_back(link);
    }
    work_ += size32(model_.links);
    const auto carriers = [&](const auto& way_on) -> std::span<const Carrier> {
      carriers_.clear();
      for (const auto& [src, dst, duration] : leaving_) {
        const Time way_there = origin == kNone ? Time{} : distances_.between(origin, src);
        carriers_.push_back({duration, way_there + way_on(dst)});
      }
      work_ += 4.0 * size32(leaving_);
      return carriers_;
    };
    constexpr std::string_view kReason = "the links out of a set of NPUs";
    require(bound_, carriers([](std::uint32_t) { return Time{}; }), need, kReason);
    if (task_.kind == CollectiveKind::all_to_all ||
        suffices(carriers([&](std::uint32_t) { return distances_.farthest(); }), need,
                 bound_.time)) {
      return;
    }
    for (std::uint32_t last = 0; last < model_.members; ++last) {
      if (inside_[last] == side) continue;
      require(bound_, carriers([&](std::uint32_t dst) { return distances_.between(dst, last); }),
              need, kReason);
    }
  }

  Bound& bound_;
  const LinkModel& model_;
  const Task& task_;
  const Distances& distances_;
  std::vector<std::uint8_t> inside_;
  std::unordered_set<std::uint64_t> tried_;
  std::vector<TimedLink> leaving_;
  std::vector<Carrier> carriers_;
  double work_ = 0;
};

/// Put any toll on each link: the chunks of an all-to-all pay at least the tolls of their cheapest
/// paths, and a link can only collect so much in a given time. Raising the tolls of the links that
/// those paths crowd leads towards the best such bound, which is that of a multicommodity flow.
void require_tolls(Bound& bound, const LinkModel& model, const Task& task, Time reached) {
  const std::size_t links = model.links.size();
  const double rounds =
      std::clamp(kBoundWork / 4 / model.members / static_cast<double>(links), 1.0, 200.0);
  std::vector<double> tolls(links);
  for (std::size_t link = 0; link < links; ++link) {
    tolls[link] = to_seconds(model.links[link].duration);
  }
  for (int round = 0; round < static_cast<int>(rounds) && bound.time < reached; ++round) {
    const double highest = std::ranges::max(tolls);
    std::vector<std::int64_t> prices(links);
    std::vector<Carrier> carriers(links);
    for (std::size_t link = 0; link < links; ++link) {
      prices[link] = 1 + std::llround(kTopPrice * tolls[link] / highest);
      carriers[link] = {model.links[link].duration, {}, prices[link]};
    }
    std::int64_t paid = 0;
    std::vector<double> busy(links);
    for (std::uint32_t sender = 0; sender < model.members; ++sender) {
      const PathTree tree = cheapest_paths(model, sender, prices);
      const std::vector<std::uint32_t> reach = tree.reach(model);
      for (const std::uint32_t member : std::span{tree.order}.subspan(1)) {
        const std::uint32_t link = tree.last_link[member];
        paid += tree.cost[member] * task.chunks_each;
        busy[link] += reach[member] * to_seconds(model.links[link].duration);
      }
    }
    require(bound, carriers, paid, "the capacity along the chunks' paths");
    const double step = 2 / std::sqrt(round + 1.0) / std::ranges::max(busy);
    for (std::size_t link = 0; link < links; ++link) tolls[link] *= std::exp(step * busy[link]);
  }
}

}  // namespace

Bound quick_bound(const LinkModel& model, const Task& task) {
  Bound bound;
  for (std::uint32_t member = 0; member < model.members; ++member) {
    require(bound, carriers_of(model, model.into[member]),
            crossing(task, model.members - 1, member != task.root), "the links into one NPU");
    require(bound, carriers_of(model, model.out_of[member]), crossing(task, 1, member == task.root),
            "the links out of one NPU");
  }
  if (task.kind == CollectiveKind::all_reduce) require_gossip(bound, model, task);
  return bound;
}

Bound full_bound(const LinkModel& model, const Task& task, const Distances& distances,
                 Time reached) {
  Bound bound = quick_bound(model, task);
  if (task.kind != CollectiveKind::broadcast) {
    raise_to(bound, distances.farthest(), "the way between the farthest NPUs");
  }
  for (std::uint32_t member = 0; member < model.members && bound.time < reached; ++member) {
    require_far_chunks(bound, model, task, distances, member);
  }
  CutSearch cuts{bound, model, task, distances};
  for (std::uint32_t seed = 0; seed < model.members && bound.time < reached && cuts.has_work_left();
       ++seed) {
    cuts.grow_from(seed);
  }
  if (task.kind == CollectiveKind::all_to_all) require_tolls(bound, model, task, reached);
  return bound;
}

}  // namespace astra::collectives::synthesis
