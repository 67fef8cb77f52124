#pragma once

#include "astra_core/parallel.hpp"
#include "validation/calibration.hpp"
#include "validation/collectives/user_curves.hpp"

namespace astra::validation::curves {

/// Fits the NCCL model's constants and the links' latencies; or, where other algorithms run, the
/// links' bandwidths and latencies and the endpoint delay. A constant that affects none of the
/// points keeps its value.
[[nodiscard]] Calibration calibrate(const UserCurves& user, const OnProgress& progress,
                                    Warnings& warnings);

}  // namespace astra::validation::curves
