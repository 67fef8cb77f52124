#include "astra_core/warnings.hpp"

#include <fmt/core.h>

namespace astra {

void Warnings::add(std::string text, std::int64_t times) {
  const auto [entry, is_new] = counts_.try_emplace(text, 0);
  entry->second += times;
  if (is_new) order_.push_back(std::move(text));
}

void Warnings::add(const Warnings& others) {
  for (const std::string& text : others.order_) add(text, others.counts_.at(text));
}

std::vector<std::string> Warnings::list() const {
  std::vector<std::string> lines;
  for (const std::string& text : order_) {
    const std::int64_t count = counts_.at(text);
    lines.push_back(count == 1 ? text : fmt::format("{} ({} times)", text, count));
  }
  return lines;
}

}  // namespace astra
