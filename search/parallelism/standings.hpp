#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "search/parallelism/search.hpp"

namespace astra::parallelism {

/// The plans that have been simulated, and the time that another must beat to be among the best.
class Standings {
 public:
  /// With `one_a_split`, only the best plan of a split can lead.
  Standings(std::uint32_t places, bool one_a_split) : places_{places}, one_a_split_{one_a_split} {}

  void add(Trial trial);

  /// Whether a plan of the split that takes at least this long could lead. A tie could.
  [[nodiscard]] bool admits(const Split& split, Time bound) const;
  /// By time, then by memory, and then by choices.
  [[nodiscard]] const std::vector<Trial>& trials() const { return trials_; }
  [[nodiscard]] std::vector<const Trial*> leaders() const;

 private:
  std::uint32_t places_;
  bool one_a_split_;
  std::vector<Trial> trials_;
  Time limit_ = Time::max();            ///< That of the last place, once all are taken.
  std::map<Split, Time> split_limits_;  ///< Empty without `one_a_split`.
};

}  // namespace astra::parallelism
