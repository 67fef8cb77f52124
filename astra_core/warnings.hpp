#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace astra {

/// What was dropped or assumed on the way to a result. A repeated warning is counted, not repeated.
class Warnings {
 public:
  void add(std::string text, std::int64_t times = 1);
  void add(const Warnings& others);

  /// In order of first appearance. A repeated one ends in "(12 times)".
  [[nodiscard]] std::vector<std::string> list() const;

 private:
  std::vector<std::string> order_;
  std::map<std::string, std::int64_t> counts_;
};

}  // namespace astra
