#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "topologies/topology.hpp"

namespace astra::topologies {

/// Numbers links from 0 as they are met. Pages keep it small where only a few links are used.
class LinkNumbers {
 public:
  /// The link's number. One that is new gets the next.
  std::uint32_t number(LinkId link) {
    const std::uint64_t page = index_of(link) / kPageSize;
    if (page >= pages_.size()) pages_.resize(page + 1);
    if (!pages_[page]) {
      pages_[page] = std::make_unique<Page>();
      pages_[page]->fill(kNone);
    }
    std::uint32_t& number = (*pages_[page])[index_of(link) % kPageSize];
    if (number == kNone) {
      number = size32(links_);
      links_.push_back(link);
    }
    return number;
  }

  /// The link's number, or `kNone` if it has not been met.
  [[nodiscard]] std::uint32_t find(LinkId link) const {
    const std::uint64_t page = index_of(link) / kPageSize;
    return page < pages_.size() && pages_[page] ? (*pages_[page])[index_of(link) % kPageSize]
                                                : kNone;
  }

  /// Forgets all links, in a time that follows their count.
  void clear() {
    for (const LinkId link : links_) {
      (*pages_[index_of(link) / kPageSize])[index_of(link) % kPageSize] = kNone;
    }
    links_.clear();
  }

  [[nodiscard]] const std::vector<LinkId>& links() const { return links_; }

 private:
  static constexpr std::size_t kPageSize = 1024;
  using Page = std::array<std::uint32_t, kPageSize>;

  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<LinkId> links_;
};

}  // namespace astra::topologies
