#pragma once

#include "astra_core/collective_kind.hpp"
#include "astra_core/units.hpp"
#include "collectives/nccl/communicator.hpp"
#include "collectives/nccl/constants.hpp"

namespace astra::collectives::nccl {

struct Selection {
  Method method = Method::ring;
  Protocol protocol = Protocol::simple;
};

/// The pair that NCCL's own cost table ranks first, among those that `tuning` leaves. Where it
/// asks for a method that cannot run here, it is not heeded. No fitted constant has a say.
[[nodiscard]] Selection select(CollectiveKind kind, Bytes size, const Communicator& group,
                               Generation generation, const Tuning& tuning);

}  // namespace astra::collectives::nccl
