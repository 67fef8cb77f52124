// htsim's topology file: a few lines for the whole tree, then a section for each tier of switches,
// which gives that tier's ports and the cables that lead down from it.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <vector>

#include <fmt/core.h>

#include "astra_core/io/word_lines.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "topologies/readers/readers.hpp"

namespace astra::topologies {
namespace {

/// A file of a few lines can ask for any number of cables, so these are limited.
constexpr std::int64_t kMostHtsimCables = std::int64_t{1} << 21U;
constexpr std::int64_t kMostHtsimPorts = std::int64_t{1} << 16U;

constexpr auto kHtsimKeys = std::to_array<std::string_view>(
    {"Nodes", "Tiers", "Podsize", "Tier", "Downlink_speed_Gbps", "Downlink_Latency_ns",
     "Switch_Latency_ns", "Radix_Down", "Radix_Up", "Bundle", "Oversubscribed"});

struct HtsimSection {
  std::string name;
  Location where;
  std::map<std::string_view, Field> values;

  [[nodiscard]] Field operator[](std::string_view key) const {
    if (const auto found = values.find(key); found != values.end()) return found->second;
    throw InputError{where, fmt::format("{} has no {}", name, key),
                     "add it, or see whether the file was cut short"};
  }
  [[nodiscard]] Field value_or(std::string_view key, std::string_view absent) const {
    return values.contains(key) ? values.at(key) : Field{absent, key, where};
  }
};

/// The header is under -1, and each tier under its number.
std::map<std::int64_t, HtsimSection> read_htsim_sections(std::string_view text,
                                                         const std::string& path,
                                                         Warnings& warnings) {
  std::map<std::int64_t, HtsimSection> sections{{-1, {"the header", {path}}}};
  HtsimSection* section = &sections[-1];
  for (WordLines lines{text, path}; lines.next();) {
    const Field word = lines.field(0, "the key");
    const auto* const key = std::ranges::find_if(
        kHtsimKeys, [&](std::string_view known) { return same_name(known, word.text); });
    if (key == kHtsimKeys.end()) {
      if (const std::string_view meant = near_miss(word.text, kHtsimKeys); !meant.empty()) {
        word.refuse("is not known", fmt::format("did you mean \"{}\"?", meant));
      }
      warnings.add(WarningCode::ignored, fmt::format("{}: unknown key {} is ignored",
                                                     to_string(word.where), excerpt(word.text)));
      continue;
    }
    if (lines.size() != 2) word.refuse("needs one value", "write a line such as \"Radix_Down 8\"");
    if (*key == "Tier") {
      const std::int64_t tier = lines.number(1, *key, 0, 2);
      section = &sections.try_emplace(tier, HtsimSection{fmt::format("tier {}", tier), word.where})
                     .first->second;
    } else if (!section->values.emplace(*key, lines.field(1, *key)).second) {
      word.refuse(fmt::format("comes twice in {}", section->name), "remove one of the two lines");
    }
  }
  return sections;
}

struct HtsimTier {
  const HtsimSection* section;
  Bandwidth rate;
  Time link_latency;
  Time switch_latency;
  std::int64_t down;
  std::int64_t up;      ///< Zero for the top tier.
  std::int64_t bundle;  ///< Cables to each neighbour below.
};

HtsimTier read_htsim_tier(const HtsimSection& section, bool is_top) {
  const auto ports = [](const Field& field) { return parse_integer(field, 1, kMostHtsimPorts); };
  return {.section = &section,
          .rate = parse_bandwidth_in(section["Downlink_speed_Gbps"], Bandwidth{125'000'000}),
          .link_latency = parse_time_in(section["Downlink_Latency_ns"], 1ns),
          .switch_latency = parse_time_in(section.value_or("Switch_Latency_ns", "0"), 1ns),
          .down = ports(section["Radix_Down"]),
          .up = is_top ? 0 : ports(section["Radix_Up"]),
          .bundle = ports(section.value_or("Bundle", "1"))};
}

std::int64_t whole_quotient(const Field& field, std::int64_t value, std::int64_t by,
                            std::string_view divisor) {
  if (value % by == 0) return value / by;
  field.refuse(fmt::format("is no multiple of {}, which is {}", divisor, by), "change one of them");
}

/// A switch of `upper` has a bundle to each of `neighbours` switches of `lower`.
void check_htsim_tiers(const HtsimTier& lower, const HtsimTier& upper, std::int64_t neighbours) {
  if (upper.down != neighbours * upper.bundle) {
    (*upper.section)["Radix_Down"].refuse(
        fmt::format("should be {}: a switch of {} has {} cable(s) to each of {} below it",
                    neighbours * upper.bundle, upper.section->name, upper.bundle, neighbours),
        "change it, or the Bundle of its tier");
  }
  if (!lower.section->values.contains("Oversubscribed")) return;
  const auto rate_of_ports = [](std::int64_t ports, Bandwidth each) {
    return static_cast<double>(ports) * static_cast<double>(each.bytes_per_second);
  };
  const double ratio = rate_of_ports(lower.down, lower.rate) / rate_of_ports(lower.up, upper.rate);
  const Field stated = (*lower.section)["Oversubscribed"];
  if (std::abs(parse_number(stated) - ratio) > 0.01 * ratio) {
    stated.refuse(
        fmt::format("differs from the tier's ports and speeds, which give {:.3g}:1", ratio),
        "change Radix_Up, or leave Oversubscribed out");
  }
}

/// Switches of one kind, as vertices.
struct HtsimSwitches {
  std::int64_t first;
  std::int64_t count;
};

HtsimSwitches add_htsim_switches(LinkGraph& graph, std::string_view kind, std::int64_t count) {
  const HtsimSwitches added{graph.npus + std::ssize(graph.switches), count};
  for (std::int64_t index = 0; index < count; ++index) {
    graph.switches.push_back(fmt::format("{}{}", kind, index));
  }
  return added;
}

}  // namespace

LinkGraph read_htsim_topology(std::string_view text, const std::string& path, Warnings& warnings) {
  const auto sections = read_htsim_sections(text, path, warnings);
  const HtsimSection& header = sections.at(-1);
  const std::int64_t nodes = parse_integer(header["Nodes"], 1, kMaxNpus);
  const std::int64_t tier_count = parse_integer(header["Tiers"], 2, 3);
  std::vector<HtsimTier> tiers;
  for (std::int64_t tier = 0; tier < tier_count; ++tier) {
    if (!sections.contains(tier)) {
      throw InputError{{path},
                       fmt::format("the tree has {} tiers, but no \"Tier {}\"", tier_count, tier),
                       "add it, or see whether the file was cut short"};
    }
    tiers.push_back(read_htsim_tier(sections.at(tier), tier + 1 == tier_count));
  }
  if (tiers[0].bundle != 1) {
    (*tiers[0].section)["Bundle"].refuse("gives a host several ports", "htsim's hosts have one");
  }

  // With two tiers, every leaf is joined to every spine, so the whole tree is one pod.
  const Field pod_field = header[tier_count == 3 ? "Podsize" : "Nodes"];
  const std::int64_t pod = parse_integer(pod_field, 1, kMaxNpus);
  const std::int64_t pods = whole_quotient(header["Nodes"], nodes, pod, "Podsize");
  const std::int64_t pod_leaves =
      whole_quotient(pod_field, pod, tiers[0].down, "the Radix_Down of tier 0");
  const auto switches_above = [&](std::size_t tier) {
    return whole_quotient((*tiers[tier].section)["Radix_Up"], tiers[tier].up,
                          tiers[tier + 1].bundle, "the Bundle of the tier above");
  };
  const std::int64_t pod_spines = switches_above(0);
  const std::int64_t spine_cores = tier_count == 3 ? switches_above(1) : 0;
  check_htsim_tiers(tiers[0], tiers[1], pod_leaves);
  if (tier_count == 3) check_htsim_tiers(tiers[1], tiers[2], pods);
  const std::int64_t cables =
      nodes + (pods * pod_leaves * tiers[0].up) + (pods * pod_spines * tiers[1].up);
  if (cables > kMostHtsimCables) {
    throw InputError{{path},
                     fmt::format("the tree has {} cables, and the limit is {}",
                                 format_count(cables), format_count(kMostHtsimCables)),
                     "describe it as a fat-tree in a cluster file, which lists no links"};
  }

  LinkGraph graph{.npus = static_cast<std::uint32_t>(nodes)};
  const HtsimSwitches leaves = add_htsim_switches(graph, "leaf", pods * pod_leaves);
  const HtsimSwitches spines = add_htsim_switches(graph, "spine", pods * pod_spines);
  const HtsimSwitches cores = add_htsim_switches(graph, "core", pod_spines * spine_cores);
  const auto join = [&](std::size_t tier, std::int64_t lower, std::int64_t upper) {
    // A message enters and leaves a switch, so each of its links takes half of its delay.
    const Time delays =
        checked_sum(tiers[tier].switch_latency, tier > 0 ? tiers[tier - 1].switch_latency : Time{});
    const LinkGraph::Edge up{static_cast<std::uint32_t>(lower), static_cast<std::uint32_t>(upper),
                             tiers[tier].rate, checked_sum(tiers[tier].link_latency, delays / 2)};
    for (std::int64_t cable = 0; cable < tiers[tier].bundle; ++cable) {
      graph.edges.push_back(up);
      graph.edges.push_back({up.dst, up.src, up.bandwidth, up.latency});
    }
  };
  for (std::int64_t npu = 0; npu < nodes; ++npu) join(0, npu, leaves.first + (npu / tiers[0].down));
  for (std::int64_t leaf = 0; leaf < leaves.count; ++leaf) {
    for (std::int64_t place = 0; place < pod_spines; ++place) {
      join(1, leaves.first + leaf, spines.first + (leaf / pod_leaves * pod_spines) + place);
    }
  }
  for (std::int64_t spine = 0; spine < spines.count; ++spine) {
    for (std::int64_t place = 0; place < spine_cores; ++place) {
      join(2, spines.first + spine, cores.first + (spine % pod_spines) + (place * pod_spines));
    }
  }
  return graph;
}

}  // namespace astra::topologies
