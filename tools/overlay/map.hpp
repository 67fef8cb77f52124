#pragma once

#include <vector>

#include "search/overlay/study.hpp"
#include "tools/html/html.hpp"

namespace astra::tools::overlay {

/// Draws overlays on the silos' coordinates. If most have none, the silos stand in a circle.
class SiloMap {
 public:
  explicit SiloMap(const search::overlay::DelayModel& model);

  [[nodiscard]] Html draw(const search::overlay::Assessment& design) const;
  /// How to read a drawing.
  [[nodiscard]] std::string key() const;

 private:
  struct Spot {
    double x = 0;
    double y = 0;
  };

  void place_on_globe();
  void place_beside_neighbours(std::vector<bool> placed);
  void place_in_circle(const search::overlay::DelayModel& model);
  void fit_to_frame();
  [[nodiscard]] Html line(search::overlay::Arc arc, bool with_arrow) const;
  [[nodiscard]] static Html stroke(Spot from, Spot to, bool with_arrow);
  [[nodiscard]] Html silos() const;

  const search::overlay::SiloNetwork& network_;
  bool geographic_;
  std::vector<Spot> spots_;
  double height_ = 0;
  double girth_ = 0;  ///< The width that the whole globe would have.
};

}  // namespace astra::tools::overlay
