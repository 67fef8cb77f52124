#pragma once

#include <array>

#include "astra_core/names.hpp"
#include "workloads/workload.hpp"

namespace astra::tools {

/// What results call each kind of parallelism.
constexpr auto kParallelAxisNames = std::to_array<Named<workloads::ParallelAxis>>({
    {"tensor", workloads::ParallelAxis::tensor},
    {"context", workloads::ParallelAxis::context},
    {"expert", workloads::ParallelAxis::expert},
    {"pipeline", workloads::ParallelAxis::pipeline},
    {"data", workloads::ParallelAxis::data},
    {"other", workloads::ParallelAxis::unknown},
});

}  // namespace astra::tools
