#pragma once

#include <array>

#include "astra_core/names.hpp"
#include "workloads/workload.hpp"

namespace astra {

constexpr auto kParallelAxisNames = std::to_array<Named<ParallelAxis>>({
    {"tensor", ParallelAxis::tensor},
    {"context", ParallelAxis::context},
    {"expert", ParallelAxis::expert},
    {"pipeline", ParallelAxis::pipeline},
    {"data", ParallelAxis::data},
    {"other", ParallelAxis::unknown},
});

}  // namespace astra
