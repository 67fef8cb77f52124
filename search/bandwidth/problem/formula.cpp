#include "search/bandwidth/problem/formula.hpp"

#include <algorithm>
#include <bit>

#include "astra_core/ids.hpp"

namespace astra::search::bandwidth {
namespace {

void for_each_entry(Sum& sum, const auto& visit) {
  visit(sum.compute);
  for (auto& [dimension, bytes] : sum.bytes) visit(bytes);
  for (auto& [number, factor] : sum.maxima) visit(factor);
}

/// Rounds to 13 digits, so that proportions which differ by rounding alone compare equal.
void round_off(double& value) {
  constexpr std::uint64_t kDropped = 0xff;
  value = std::bit_cast<double>((std::bit_cast<std::uint64_t>(value) + (kDropped / 2)) & ~kDropped);
}

}  // namespace

void Sum::add(const Sum& other, double factor) {
  compute += factor * other.compute;
  for (const auto& [dimension, more] : other.bytes) bytes[dimension] += factor * more;
  for (const auto& [number, more] : other.maxima) maxima[number] += factor * more;
}

double Sum::at(std::span<const double> split, std::span<const double> values, double pace) const {
  double time = compute == 0 ? 0 : compute / pace;
  for (const auto& [dimension, sent] : bytes) time += sent / split[dimension];
  for (const auto& [number, factor] : maxima) time += factor * values[number];
  return time;
}

Sum Formula::maximum(std::vector<Sum> pieces) {
  std::erase(pieces, Sum{});
  std::ranges::sort(pieces);
  pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
  if (pieces.size() <= 1) return pieces.empty() ? Sum{} : pieces.front();

  double scale = 0;
  for (Sum& piece : pieces) {
    for_each_entry(piece, [&](double entry) { scale = std::max(scale, entry); });
  }
  for (Sum& piece : pieces) for_each_entry(piece, [&](double& entry) { entry /= scale; });
  std::vector<Sum> key = pieces;
  for (Sum& piece : key) for_each_entry(piece, round_off);
  const auto [entry, is_new] = numbers_.try_emplace(std::move(key), size32(maxima_));
  if (is_new) maxima_.push_back(std::move(pieces));
  return {.maxima = {{entry->second, scale}}};
}

Sum Formula::transfer(std::span<const double> bytes) {
  std::vector<Sum> pieces;
  for (std::uint32_t dimension = 0; dimension < bytes.size(); ++dimension) {
    if (bytes[dimension] > 0) pieces.push_back({.bytes = {{dimension, bytes[dimension]}}});
  }
  return maximum(std::move(pieces));
}

std::vector<double> Formula::values(std::span<const double> split, double pace) const {
  std::vector<double> values(maxima_.size());
  for (std::size_t number = 0; number < maxima_.size(); ++number) {
    for (const Sum& piece : maxima_[number]) {
      values[number] = std::max(values[number], piece.at(split, values, pace));
    }
  }
  return values;
}

bool Formula::any_sum(const auto& test) const {
  return test(total) || std::ranges::any_of(maxima_, [&](const std::vector<Sum>& pieces) {
           return std::ranges::any_of(pieces, test);
         });
}

bool Formula::has_traffic(std::uint32_t dimension) const {
  return any_sum([&](const Sum& sum) { return sum.bytes.contains(dimension); });
}

bool Formula::has_compute() const {
  return any_sum([](const Sum& sum) { return sum.compute > 0; });
}

}  // namespace astra::search::bandwidth
