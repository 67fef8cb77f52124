#include <algorithm>
#include <iterator>

#include "validation/peers/peers.hpp"

namespace astra::validation {
namespace {

std::vector<Agreement> agree_with_peers(SuiteRun& run) {
  std::vector<Agreement> all;
  for (const auto part : {agree_with_astra_sim, agree_with_simgrid, agree_with_packet_simulators}) {
    std::ranges::move(part(run), std::back_inserter(all));
  }
  std::erase_if(all, [](const Agreement& one) { return one.figures.empty(); });
  return all;
}

}  // namespace

Suite peers_suite() { return {.name = "peers", .agree = agree_with_peers}; }

}  // namespace astra::validation
