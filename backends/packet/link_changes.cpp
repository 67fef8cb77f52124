#include "backends/packet/link_changes.hpp"

namespace astra {

LinkChanges::LinkChanges(DataPlane& plane) : plane_{plane}, is_down_(plane.ports.size()) {
  for (std::uint32_t change = 0; change < plane.graph.changes.size(); ++change) {
    plane.schedule(plane.graph.changes[change].time, PacketEventKind::link_change, change);
  }
}

void LinkChanges::apply(std::uint32_t change) {
  const PortChange& what = plane_.graph.changes[change];
  plane_.ports[what.port].port_class = plane_.changed_classes[change];
  const bool is_down = what.down_until > what.time;
  if (is_down == is_down_[what.port]) return;
  is_down_[what.port] = is_down;
  plane_.routes.avoid(is_down_);
}

}  // namespace astra
