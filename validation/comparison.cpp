#include "validation/comparison.hpp"

#include <algorithm>
#include <cmath>

namespace astra::validation {
namespace {

Score mean_of(std::string name, std::span<const Score> parts) {
  Score whole{.name = std::move(name), .count = parts.size()};
  if (!parts.empty()) whole.peer = 0;
  const auto count = static_cast<double>(parts.size());
  for (const Score& part : parts) {
    whole.mean += part.mean / count;
    whole.worst = std::max(whole.worst, part.worst);
    whole.peer =
        whole.peer && part.peer ? std::optional{*whole.peer + (*part.peer / count)} : std::nullopt;
  }
  return whole;
}

}  // namespace

Score score_of(std::string name, std::span<const Sample> samples) {
  std::vector<Score> parts;
  for (const Sample& sample : samples) {
    const auto error = [&](double value) { return std::abs(sample.signed_error(value)); };
    parts.push_back({.mean = error(sample.predicted), .worst = error(sample.predicted)});
    if (sample.peer) parts.back().peer = error(*sample.peer);
  }
  return mean_of(std::move(name), parts);
}

Score score_of(std::string name, std::span<const SampleSet> sets) {
  std::vector<Score> parts;
  for (const SampleSet& set : sets) {
    if (!set.samples.empty()) parts.push_back(score_of(set.name, set.samples));
  }
  return mean_of(std::move(name), parts);
}

SampleSet& Comparison::set_named(std::string_view name, std::string_view set_remark) {
  const auto found = std::ranges::find(sets, name, &SampleSet::name);
  if (found != sets.end()) return *found;
  return sets.emplace_back(SampleSet{.name = std::string{name}, .remark = std::string{set_remark}});
}

}  // namespace astra::validation
