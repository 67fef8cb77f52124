#pragma once

#include "astra_core/random.hpp"
#include "search/overlay/best/neighbours.hpp"
#include "search/overlay/best/working_overlay.hpp"

namespace astra::search::overlay {

/// Proposes small random changes to an overlay, mostly between silos that are near each other.
class Moves {
 public:
  Moves(WorkingOverlay& overlay, const Neighbourhood& near, Random& random)
      : overlay_{overlay}, near_{near}, random_{random} {}

  void propose();

 private:
  void remove_arc();
  void redirect_arcs();
  void move_path();
  void reverse_path();
  void reverse_cycle();
  void swap_silos();

  [[nodiscard]] Silo any_silo() { return random_.below(near_.size()); }
  [[nodiscard]] Silo near(Silo silo);
  [[nodiscard]] Silo one_of(std::span<const Silo> silos) {
    return silos[silos.size() == 1 ? 0 : random_.below(size32(silos))];
  }
  [[nodiscard]] bool chance(std::uint32_t percent) { return random_.below(100) < percent; }
  void turn_round(std::span<const Silo> path);

  // Each move has a mirror image, with every arc reversed. These four apply `mirrored_`.
  [[nodiscard]] Silo after(Silo silo) {
    return one_of(mirrored_ ? overlay_.senders(silo) : overlay_.receivers(silo));
  }
  [[nodiscard]] Silo before(Silo silo) {
    return one_of(mirrored_ ? overlay_.receivers(silo) : overlay_.senders(silo));
  }
  void add(Silo from, Silo to) { mirrored_ ? overlay_.add(to, from) : overlay_.add(from, to); }
  void remove(Silo from, Silo to) {
    mirrored_ ? overlay_.remove(to, from) : overlay_.remove(from, to);
  }

  WorkingOverlay& overlay_;
  const Neighbourhood& near_;
  Random& random_;
  bool mirrored_ = false;
  std::vector<Silo> path_;
  /// By silo: its index in `path_`, if it is there.
  std::vector<Silo> place_ = std::vector<Silo>(near_.size());
};

}  // namespace astra::search::overlay
