#pragma once

#include <cstddef>

#include <boost/pending/disjoint_sets.hpp>
#include <boost/property_map/vector_property_map.hpp>

namespace astra::collectives::synthesis {

/// The numbers below `count`, each in a set of its own. Boost 1.74's disjoint_sets_with_storage
/// does not compile after its compressed graph, and the two can meet in one batch of sources.
[[nodiscard]] inline auto disjoint_sets(std::size_t count) {
  using Map = boost::vector_property_map<std::size_t>;
  boost::disjoint_sets<Map, Map> sets{Map{}, Map{}};
  for (std::size_t element = 0; element < count; ++element) sets.make_set(element);
  return sets;
}

}  // namespace astra::collectives::synthesis
