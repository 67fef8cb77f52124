#include "backends/flow/id_map.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace astra::backends {

std::uint32_t& IdMap::find_or_add(std::uint32_t id) {
  if (used_ >= table_.size() / 2) grow();
  if (!array_.empty()) return array_[id];
  Entry& entry = probe(id);
  if (entry.id == kNone) ++used_;
  entry.id = id;
  return entry.value;
}

IdMap::Entry& IdMap::probe(std::uint32_t id) {
  std::size_t at = (id * 0x9e3779b97f4a7c15ULL) >> (std::countl_zero(table_.size()) + 1);
  while (table_[at].id != id && table_[at].id != kNone) at = (at + 1) & (table_.size() - 1);
  return table_[at];
}

void IdMap::grow() {
  const std::vector<Entry> old = std::exchange(table_, {});
  const std::size_t size = std::max<std::size_t>(16, 2 * old.size());
  if (8 * size >= bound_) {
    array_.assign(bound_, kNone);
  } else {
    table_.resize(size);
  }
  for (const Entry& entry : old) {
    if (entry.id == kNone) continue;
    if (array_.empty()) {
      probe(entry.id) = entry;
    } else {
      array_[entry.id] = entry.value;
    }
  }
}

}  // namespace astra::backends
