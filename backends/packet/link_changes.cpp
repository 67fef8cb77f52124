#include "backends/packet/link_changes.hpp"

namespace astra::backends {

LinkChanges::LinkChanges(DataPlane& plane) : plane_{plane}, is_avoided_(plane.ports.size()) {
  for (std::uint32_t change = 0; change < plane.graph.changes.size(); ++change) {
    if (plane.graph.ports[plane.graph.changes[change].port].fluid) continue;
    plane.schedule(plane.graph.changes[change].time, PacketEventKind::link_change, change);
  }
}

void LinkChanges::apply(std::uint32_t change) {
  const PortChange& what = plane_.graph.changes[change];
  plane_.ports[what.port].port_class = plane_.changed_classes[change];
  if (what.is_avoided == is_avoided_[what.port]) return;
  is_avoided_[what.port] = what.is_avoided;
  plane_.routes.avoid(is_avoided_);
}

}  // namespace astra::backends
