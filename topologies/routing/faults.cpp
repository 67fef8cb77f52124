#include "topologies/routing/faults.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace astra::topologies {
namespace {

/// Faults are found by a scan of the links, and detours by a search over them.
constexpr std::int64_t kMostLinksWithFaults = std::int64_t{1} << 23U;

std::string vertex_key(std::string name) {
  std::erase_if(name, [](unsigned char letter) { return std::isspace(letter) != 0; });
  for (char& letter : name)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return name;
}

/// The vertices that the faults name, by key. Those of other hierarchies are `kNone`.
std::map<std::string, std::uint32_t> named_vertices(const LayerHierarchy& hierarchy,
                                                    std::span<const LinkFault> faults) {
  std::map<std::string, std::uint32_t> vertices;
  for (const LinkFault& fault : faults) {
    vertices[vertex_key(fault.first)] = kNone;
    vertices[vertex_key(fault.second)] = kNone;
  }
  for (std::uint32_t vertex = 0; vertex < hierarchy.vertex_count(); ++vertex) {
    const auto found = vertices.find(vertex_key(hierarchy.vertex_name(vertex)));
    if (found != vertices.end()) found->second = vertex;
  }
  return vertices;
}

/// Calls `visit` with each link that a fault names and the number of that fault, in their order.
void for_each_named_link(const LayerHierarchy& hierarchy, std::span<const LinkFault> faults,
                         const auto& visit) {
  const auto vertices = named_vertices(hierarchy, faults);
  std::multimap<std::pair<std::uint32_t, std::uint32_t>, std::size_t> by_ends;
  for (std::size_t index = 0; index < faults.size(); ++index) {
    by_ends.emplace(std::minmax(vertices.at(vertex_key(faults[index].first)),
                                vertices.at(vertex_key(faults[index].second))),
                    index);
  }
  hierarchy.for_each_link([&](LinkId id, const Wire& wire) {
    auto [found, end] = by_ends.equal_range(std::minmax(wire.src, wire.dst));
    for (; found != end; ++found) visit(id, found->second);
  });
}

/// What `name` is joined to: the first few names and the last. Empty if nothing has that name.
std::string neighbours_of(std::span<const LayerHierarchy> hierarchies, const LinkFault& fault,
                          const std::string& name) {
  constexpr std::size_t kShown = 8;
  for (const LayerHierarchy& hierarchy : hierarchies) {
    const std::uint32_t vertex = named_vertices(hierarchy, {&fault, 1}).at(vertex_key(name));
    std::set<std::uint32_t> others;
    hierarchy.for_each_link([&](LinkId, const Wire& wire) {
      if (wire.src == vertex) others.insert(wire.dst);
    });
    if (others.empty()) continue;
    std::string text;
    std::size_t index = 0;
    for (const std::uint32_t other : others) {
      if (index < kShown / 2 || index + (kShown / 2) >= others.size()) {
        text += (index > 0 ? ", " : "") + hierarchy.vertex_name(other);
      } else if (index == kShown / 2) {
        text += ", ...";
      }
      ++index;
    }
    return text;
  }
  return {};
}

/// One cable for each pair of kinds of vertex, where a kind is a name without its digits.
std::string example_cables(std::span<const LayerHierarchy> hierarchies) {
  constexpr std::size_t kShown = 6;
  std::set<std::pair<std::size_t, std::size_t>> seen;
  std::map<std::string, std::size_t> kinds;
  std::string text;
  for (const LayerHierarchy& hierarchy : hierarchies) {
    std::vector<std::size_t> kind_of;
    for (std::uint32_t vertex = 0; vertex < hierarchy.vertex_count(); ++vertex) {
      std::string name = hierarchy.vertex_name(vertex);
      name.erase(name.find_last_not_of("0123456789") + 1);
      kind_of.push_back(kinds.emplace(name, kinds.size()).first->second);
    }
    hierarchy.for_each_link([&](LinkId, const Wire& wire) {
      if (seen.size() < kShown &&
          seen.insert(std::minmax(kind_of[wire.src], kind_of[wire.dst])).second) {
        text += fmt::format(R"({}"{}" and "{}")", text.empty() ? "" : "; ",
                            hierarchy.vertex_name(wire.src), hierarchy.vertex_name(wire.dst));
      }
    });
  }
  return text;
}

[[noreturn]] void refuse_unknown_cable(std::span<const LayerHierarchy> hierarchies,
                                       const LinkFault& fault) {
  const std::string problem =
      fmt::format(R"(no link joins "{}" and "{}")", fault.first, fault.second);
  for (const std::string& end : {fault.first, fault.second}) {
    const std::string neighbours = neighbours_of(hierarchies, fault, end);
    if (neighbours.empty()) continue;
    throw InputError{fault.where, problem, fmt::format("{} is joined to {}", end, neighbours)};
  }
  const std::string examples = example_cables(hierarchies);
  throw InputError{fault.where, problem,
                   examples.empty() ? "this network has no links"
                                    : "name both ends of a link, such as " + examples};
}

}  // namespace

std::pair<std::string, std::string> cable_key(std::string first, std::string second) {
  std::pair key{vertex_key(std::move(first)), vertex_key(std::move(second))};
  if (key.second < key.first) std::swap(key.first, key.second);
  return key;
}

void check_faults(std::span<const LayerHierarchy> hierarchies, std::span<const LinkFault> faults) {
  if (faults.empty()) return;
  std::int64_t links = 0;
  for (const LayerHierarchy& hierarchy : hierarchies) {
    for (const Layer& layer : hierarchy.layers())
      links += static_cast<std::int64_t>(layer.link_count);
  }
  if (links > kMostLinksWithFaults) {
    throw InputError{faults.front().where,
                     fmt::format("slow and failed links need a network of at most {} links, and "
                                 "this one has {}",
                                 format_count(kMostLinksWithFaults), format_count(links)),
                     "use fewer NPUs, or a switch in place of a large fully connected dimension"};
  }
  std::vector<bool> known(faults.size());
  for (const LayerHierarchy& hierarchy : hierarchies) {
    for_each_named_link(hierarchy, faults, [&](LinkId, std::size_t index) { known[index] = true; });
  }
  for (std::size_t index = 0; index < faults.size(); ++index) {
    const LinkFault& fault = faults[index];
    if (!known[index]) refuse_unknown_cable(hierarchies, fault);
    if (fault.speed >= 0 && fault.speed <= 1) continue;
    throw InputError{fault.where,
                     fmt::format(R"(the link between "{}" and "{}" has a speed of {})", fault.first,
                                 fault.second, fault.speed),
                     "give a share of its nominal speed from 0 to 1, such as 0.5 or 50%"};
  }
}

FaultyLinks find_faults(const LayerHierarchy& hierarchy, std::span<const LinkFault> faults) {
  FaultyLinks links;
  if (faults.empty()) return links;
  for_each_named_link(hierarchy, faults, [&](LinkId id, std::size_t index) {
    // A later speed replaces an earlier one, but mends no link that has failed.
    LinkFault& known = links.try_emplace(id, faults[index]).first->second;
    if (known.speed > 0) known = faults[index];
  });
  return links;
}

}  // namespace astra::topologies
