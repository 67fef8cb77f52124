#include "search/overlay/best/moves.hpp"

#include <array>

namespace astra::search::overlay {

void Moves::propose() {
  mirrored_ = chance(50);
  const std::uint32_t draw = random_.below(100);
  if (draw < 5) {
    remove_arc();
  } else if (draw < 50) {
    redirect_arcs();
  } else if (draw < 80) {
    move_path();
  } else if (draw < 90) {
    reverse_path();
  } else if (draw < 92) {
    reverse_cycle();
  } else {
    swap_silos();
  }
}

/// Draws a silo near this one. A far silo is unlikely, but possible.
Silo Moves::near(Silo silo) {
  constexpr auto kReaches = std::to_array<Silo>({3, 3, 5, 5, 8, 8, 16, kMaxSilos});
  const Silo reach = std::min(kReaches[random_.below(size32(kReaches))], near_.size() - 1);
  return near_.nearest[silo][random_.below(reach)];
}

void Moves::remove_arc() {
  const Silo silo = any_silo();
  remove(silo, after(silo));
}

/// An ejection chain: a silo sends to a near one, whose sender then looks for another, and so on.
void Moves::redirect_arcs() {
  Silo from = any_silo();
  const Silo orphan = after(from);
  const bool replaces = chance(80);
  if (replaces) remove(from, orphan);
  for (std::uint32_t links = 1 + random_.below(3); links > 0; --links) {
    const Silo to = near(from);
    add(from, to);
    if (links == 1 && chance(35)) {
      if (replaces && chance(40)) add(near(orphan), orphan);
      return;
    }
    from = before(to);
    remove(from, to);
  }
  if (replaces && chance(70)) add(from, orphan);
}

void Moves::turn_round(std::span<const Silo> path) {
  for (std::size_t at = 1; at < path.size(); ++at) remove(path[at - 1], path[at]);
  for (std::size_t at = path.size() - 1; at > 0; --at) add(path[at], path[at - 1]);
}

/// Takes out up to three silos in a row, and puts them in an arc or hangs them between two silos.
void Moves::move_path() {
  path_.assign(1, any_silo());
  for (std::uint32_t more = random_.below(3); more > 0; --more)
    path_.push_back(after(path_.back()));
  Silo first = path_.front();
  Silo last = path_.back();
  const Silo entry = before(first);
  const Silo exit = after(last);
  remove(entry, first);
  remove(last, exit);
  if (chance(70)) add(entry, exit);
  if (path_.size() > 1 && chance(50)) {
    turn_round(path_);
    std::swap(first, last);
  }
  const Silo from = near(first);
  const bool in_arc = chance(65);
  const Silo to = in_arc ? after(from) : near(last);
  if (in_arc) remove(from, to);
  add(from, first);
  add(last, to);
}

/// The 2-opt move: a silo sends to a near one further on, and the way between them turns round.
void Moves::reverse_path() {
  constexpr std::size_t kLongest = 40;
  const Silo entry = any_silo();
  const Silo last = near(entry);
  path_.assign(1, after(entry));
  while (path_.back() != last) {
    if (path_.back() == entry || path_.size() == kLongest) return;
    path_.push_back(after(path_.back()));
  }
  const Silo exit = after(last);
  remove(entry, path_.front());
  remove(last, exit);
  add(entry, last);
  turn_round(path_);
  add(path_.front(), exit);
}

void Moves::reverse_cycle() {
  path_.clear();
  Silo silo = any_silo();
  for (; place_[silo] >= path_.size() || path_[place_[silo]] != silo; silo = after(silo)) {
    place_[silo] = size32(path_);
    path_.push_back(silo);
  }
  path_.push_back(silo);
  turn_round(std::span{path_}.subspan(place_[silo]));
}

void Moves::swap_silos() {
  const Silo one = any_silo();
  const Silo other = near(one);
  const auto swapped = [&](Silo silo) { return silo == one ? other : silo == other ? one : silo; };
  for (const Silo silo : {one, other}) {
    for (const Silo dst : overlay_.receivers(silo)) overlay_.remove(silo, dst);
    for (const Silo src : overlay_.senders(silo)) overlay_.remove(src, silo);
  }
  for (const Silo silo : {one, other}) {
    for (const Silo dst : overlay_.receivers(silo)) overlay_.add(swapped(silo), swapped(dst));
    for (const Silo src : overlay_.senders(silo)) overlay_.add(swapped(src), swapped(silo));
  }
}

}  // namespace astra::search::overlay
