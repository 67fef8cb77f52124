#include "astra_core/warnings.hpp"

#include <array>

#include <fmt/core.h>

namespace astra {

std::string_view to_string(WarningCode code) {
  constexpr std::array kNames{"assumed",    "ignored",    "simplified", "suspect",
                              "incomplete", "infeasible", "poor-fit",   "other"};
  return kNames.at(static_cast<std::size_t>(code));
}

void Warnings::add(WarningCode code, std::string text, std::int64_t times) {
  const auto [entry, is_new] = counts_.try_emplace(text, 0);
  entry->second += times;
  if (!is_new) return;
  order_.push_back(std::move(text));
  codes_.push_back(code);
}

void Warnings::add(std::string text, std::int64_t times) {
  add(WarningCode::other, std::move(text), times);
}

void Warnings::add(const Warnings& others) {
  for (std::size_t at = 0; at < others.order_.size(); ++at) {
    add(others.codes_[at], others.order_[at], others.counts_.at(others.order_[at]));
  }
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
