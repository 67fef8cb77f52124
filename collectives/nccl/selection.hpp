#pragma once

#include "astra_core/collective_kind.hpp"
#include "astra_core/units.hpp"
#include "collectives/nccl/communicator.hpp"
#include "collectives/nccl/constants.hpp"

namespace astra::collectives::nccl {

/// The algorithm and the protocol that NCCL runs a collective with.
struct Selection {
  Method method = Method::ring;
  Protocol protocol = Protocol::simple;
};

/// The selection that NCCL's own cost table ranks first, among those that `tuning` allows. If the
/// tuning asks for a method that cannot run here, that is not heeded. No fitted constant has a say.
[[nodiscard]] Selection select(CollectiveKind kind, Bytes size, const Communicator& group,
                               Generation generation, const Tuning& tuning);

}  // namespace astra::collectives::nccl
