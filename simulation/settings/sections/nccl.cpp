// The keys of the NCCL model.

#include "simulation/settings/sections/nccl.hpp"

#include <memory>

#include "collectives/nccl/keys.hpp"

namespace astra::simulation {

using collectives::CollectivePolicy;

// Policies share a tuning, so a row changes a copy.
void add_nccl_keys(Section<CollectivePolicy>& section) {
  for (std::size_t row = 0; row < collectives::nccl::tuning_keys().keys().size(); ++row) {
    SettingKey key = collectives::nccl::tuning_keys().keys()[row];
    key.name.insert(0, "collectives.nccl.");
    section.add(
        std::move(key),
        [row](CollectivePolicy& policy, const Value& value, Reading& reading) {
          collectives::nccl::Tuning tuning =
              policy.nccl ? *policy.nccl : collectives::nccl::Tuning{};
          collectives::nccl::tuning_keys().apply(tuning, {row, value}, reading);
          policy.nccl = std::make_shared<const collectives::nccl::Tuning>(tuning);
        },
        [row](const CollectivePolicy& policy) {
          return policy.nccl ? collectives::nccl::tuning_keys().write(*policy.nccl, row) : Value{};
        });
  }
}

}  // namespace astra::simulation
