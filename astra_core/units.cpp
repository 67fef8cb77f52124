#include "astra_core/units.hpp"

#include "astra_core/error.hpp"

namespace astra {

void throw_time_overflow() {
  throw InputError{{},
                   "the simulated time passes the limit of 106 days",
                   "check the units of sizes, durations and bandwidths, or simulate fewer steps"};
}

void throw_size_overflow() {
  throw InputError{{}, "a size passes the limit of 2^63 bytes", "check the units of the sizes"};
}

}  // namespace astra
