#include "tools/explain/report/network_view.hpp"

#include <map>
#include <numeric>
#include <tuple>

#include "tools/explain/parts.hpp"
#include "tools/explain/report/network_drawing.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

using simulation::Explanation;
using simulation::LinkRow;

namespace {

constexpr std::size_t kTiersShown = 16;
constexpr std::size_t kLinksShown = 5;

/// The links of one axis that go from one kind of place to another.
struct LinkTier {
  std::string name;
  std::vector<double> shares;
  double busiest = 0;
};

/// "NPU", or a switch's name without its number: "rail.spine" for "rail.spine0..31 (31 from 1)".
std::string_view place_kind(std::string_view end, std::span<const topologies::Axis> axes) {
  if (npu_named(end, axes) != kNone) return "NPU";
  end = end.substr(0, std::min(end.find(".."), end.find(" (")));
  end = end.substr(0, end.find_last_not_of("0123456789") + 1);
  if (end.ends_with('.')) end.remove_suffix(1);
  return end.size() > 1 ? end : "switch";
}

std::vector<LinkTier> link_tiers(const Explanation& explanation, Time run) {
  std::map<std::tuple<std::uint32_t, std::string_view, std::string_view>, std::size_t> numbers;
  std::vector<LinkTier> tiers;
  for (const LinkRow& link : explanation.links) {
    const std::string_view from = place_kind(link.src, explanation.axes);
    const std::string_view to = place_kind(link.dst, explanation.axes);
    const auto [entry, is_new] = numbers.try_emplace({link.axis, from, to}, tiers.size());
    if (is_new) {
      tiers.push_back({fmt::format("{}: {} → {}", explanation.axes[link.axis].name, from, to)});
    }
    LinkTier& tier = tiers[entry->second];
    tier.shares.push_back(time_ratio(link.busy, run));
    tier.busiest = std::max(tier.busiest, tier.shares.back());
  }
  std::ranges::stable_sort(tiers, std::greater{}, &LinkTier::busiest);
  return tiers;
}

Html tier_strips(std::span<const LinkTier> tiers, HeatScale scale) {
  Html strips;
  for (const LinkTier& tier : tiers.first(std::min(tiers.size(), kTiersShown))) {
    const double sum = std::accumulate(tier.shares.begin(), tier.shares.end(), 0.0);
    strips += panel(tier.name, heat_strip(tier.shares, scale) +
                                   note(fmt::format("{}, in use {} on average and {} at most",
                                                    counted(std::ssize(tier.shares), "link"),
                                                    format_share(sum / size32(tier.shares)),
                                                    format_share(tier.busiest))));
  }
  if (tiers.size() <= kTiersShown) return columns(strips);
  return columns(strips) +
         note(fmt::format("These are the busiest of {} kinds of link.", tiers.size()));
}

Html busiest_links(const Explanation& explanation, Time run) {
  std::vector<LinkRow> links(std::min(explanation.links.size(), kLinksShown));
  std::ranges::partial_sort_copy(explanation.links, links, std::greater{}, &LinkRow::busy,
                                 &LinkRow::busy);
  const auto row = [&](const LinkRow& link) {
    return Facts{{"link", fmt::format("{} → {}", link.src, link.dst)},
                 {"dimension", explanation.axes[link.axis].name},
                 {"bandwidth", link.bandwidth},
                 {"carries", link.bytes, unit::size},
                 {"in use", link.busy},
                 {"share", time_share(link.busy, run)}};
  };
  return html_table(each(links, row), {.title = "The busiest links"});
}

}  // namespace

Html network_view(const simulation::Result& result) {
  const Explanation& explanation = result.explanation;
  const Time run = whole_run(result);
  const std::vector<LinkTier> tiers = link_tiers(explanation, run);
  if (tiers.empty()) return note("No link carries anything.");
  // A network with room to spare should not look hot.
  const HeatScale scale{std::max(0.5, tiers.front().busiest)};
  return scale.key("Share of the run that a link is in use") +
         network_drawing(explanation, run, scale) + tier_strips(tiers, scale) +
         busiest_links(explanation, run);
}

}  // namespace astra::tools
