#include "validation/suite.hpp"

namespace astra::validation {

std::vector<Suite> all_suites() {
  return {
      tpu_suite(), collectives_suite(), runs_suite(), storage_suite(), peers_suite(),
  };
}

}  // namespace astra::validation
