#include "collectives/synthesis/files/trees_csv.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/text.hpp"

namespace astra::collectives::synthesis {

using topologies::LinkMap;

namespace {

constexpr auto kTreeColumns = std::to_array<std::string_view>(
    {"collective", "ranks", "tree", "root", "share", "step", "src", "dst", "path"});
constexpr auto kTreeSteps = std::to_array<Named<bool>>({{"sum", true}, {"send", false}});
constexpr std::string_view kWholeTrees =
    "give the whole of a file that \"astra synthesize\" wrote, with its digits";
constexpr std::int64_t kMostVertices = std::int64_t{16} * kMostMembersInTrees;
/// A spreadsheet may have rounded the shares.
constexpr double kShareRounding = 1e-3;

/// What follows a path's text so far for one more arc: " > leaf0", or " > leaf0 #2" for the second
/// link between the same two.
std::string step_text(const LinkChart& chart, const LinkMap::Arc& arc) {
  int nth = 1;
  for (const std::uint32_t index : chart.out_of[arc.src]) {
    const LinkMap::Arc& other = chart.map.arcs[index];
    nth += other.dst == arc.dst && other.link < arc.link ? 1 : 0;
  }
  return " > " + chart.topology.link_ends(arc.link).second +
         (nth > 1 ? fmt::format(" #{}", nth) : "");
}

std::string path_text(const LinkChart& chart, std::span<const topologies::LinkId> path) {
  std::string text = path.empty() ? "" : chart.topology.link_ends(path.front()).first;
  for (const topologies::LinkId link : path) text += step_text(chart, *chart.arc_of(link));
  return text;
}

/// The arcs from `vertex` that spell the text, which starts with that vertex's name. None if there
/// are no such.
std::vector<LinkMap::Arc> arcs_named(const LinkChart& chart, std::uint32_t vertex,
                                     std::string_view text) {
  std::vector<LinkMap::Arc> arcs;
  while (!text.empty()) {
    const std::size_t count = arcs.size();
    for (const std::uint32_t index : chart.out_of[vertex]) {
      const LinkMap::Arc& arc = chart.map.arcs[index];
      const std::string step =
          (count == 0 ? chart.topology.link_ends(arc.link).first : "") + step_text(chart, arc);
      if (text != step && !text.starts_with(step + " > ")) continue;
      text.remove_prefix(step.size());
      arcs.push_back(arc);
      vertex = arc.dst;
      break;
    }
    if (arcs.size() == count) return {};
  }
  return arcs;
}

/// Puts a tree's edges of one direction in order from its root. False if they are no tree that
/// reaches every member.
bool order_from_root(const Forest& forest, std::uint32_t root, bool inward,
                     std::vector<std::uint32_t>& edges) {
  std::multimap<std::uint32_t, std::uint32_t> by_nearer;
  for (const std::uint32_t edge : edges) {
    by_nearer.emplace(inward ? forest.edges[edge].to : forest.edges[edge].from, edge);
  }
  edges.clear();
  std::vector<bool> is_reached(forest.vertices);
  is_reached[root] = true;
  for (std::vector<std::uint32_t> waiting{root}; !waiting.empty();) {
    const auto [first, last] = by_nearer.equal_range(waiting.back());
    waiting.pop_back();
    for (auto entry = first; entry != last; ++entry) {
      const Forest::Edge& edge = forest.edges[edges.emplace_back(entry->second)];
      const std::uint32_t farther = waiting.emplace_back(inward ? edge.from : edge.to);
      if (is_reached[farther]) return false;
      is_reached[farther] = true;
    }
  }
  return edges.size() == by_nearer.size() &&
         std::count(is_reached.begin(), is_reached.begin() + forest.members, false) == 0;
}

void check_tree(const Forest& forest, Forest::Tree& tree, const Location& where) {
  using enum CollectiveKind;
  for (const bool inward : {true, false}) {
    std::vector<std::uint32_t>& edges = inward ? tree.inward : tree.outward;
    const bool is_wanted = inward ? forest.kind == reduce_scatter || forest.kind == all_reduce
                                  : forest.kind != reduce_scatter;
    if (is_wanted ? order_from_root(forest, tree.root, inward, edges) : edges.empty()) continue;
    throw InputError{where,
                     fmt::format("the rows of this tree that {} {}", name_of(inward, kTreeSteps),
                                 is_wanted ? "do not join each rank to its root just once"
                                           : "have no place in this collective"),
                     kWholeTrees};
  }
}

/// Makes the shares of each root, or of the whole buffer, add up exactly.
void settle_shares(Forest& forest, const std::string& file) {
  const bool is_one_buffer =
      forest.kind == CollectiveKind::all_reduce || forest.kind == CollectiveKind::broadcast;
  std::vector<double> sums(is_one_buffer ? 1 : forest.members);
  std::vector<double> counts(sums.size());
  for (const Forest::Tree& tree : forest.trees) {
    sums[is_one_buffer ? 0 : tree.root] += tree.share * static_cast<double>(sums.size());
    ++counts[is_one_buffer ? 0 : tree.root];
  }
  for (std::size_t root = 0; root < sums.size(); ++root) {
    if (std::abs(sums[root] - 1) <= kShareRounding) continue;
    throw InputError{
        {file},
        fmt::format("the trees{} carry {:.4g}% of the data",
                    is_one_buffer ? "" : fmt::format(" of rank {}", root), 100 * sums[root]),
        kWholeTrees};
  }
  if (std::ranges::max(counts) * static_cast<double>(counts.size()) * forest.members > kMaxMoves) {
    throw InputError{{file}, "there are too many trees to verify", "give each root fewer"};
  }
  for (Forest::Tree& tree : forest.trees) tree.share /= sums[is_one_buffer ? 0 : tree.root];
}

class TreeRows {
 public:
  explicit TreeRows(const CsvRow& first) {
    forest().kind = parse_choice(first["collective"], kKinds);
    forest().vertices = forest().members = number(first["ranks"], 2, kMostMembersInTrees);
    first_root_ = number(first["root"], 0, forest().members - 1);
  }

  void add(const CsvRow& row) {
    const auto require = [&](bool agrees, std::string_view column) {
      if (!agrees) row[column].refuse("differs from that of an earlier row", kWholeTrees);
    };
    require(parse_choice(row["collective"], kKinds) == forest().kind, "collective");
    require(number(row["ranks"], 2, kMostMembersInTrees) == forest().members, "ranks");
    const std::uint32_t root = number(row["root"], 0, forest().members - 1);
    const double share = parse_number(row["share"]);
    if (!(share > 0)) row["share"].refuse("is not above zero", "remove the tree's rows");
    const auto [entry, is_new] = trees_.try_emplace(number(row["tree"], 0, kMaxMoves),
                                                    size32(forest().trees), row["tree"].where);
    if (is_new) forest().trees.push_back({root, share});
    Forest::Tree& tree = forest().trees[entry->second.first];
    require(root == (has_root(forest().kind) ? first_root_ : tree.root), "root");
    require(share == tree.share, "share");
    (parse_choice(row["step"], kTreeSteps) ? tree.inward : tree.outward).push_back(edge_of(row));
  }

  [[nodiscard]] SavedForest finish(const std::string& file) && {
    for (const auto& [name, tree] : trees_) {
      check_tree(forest(), forest().trees[tree.first], tree.second);
    }
    settle_shares(forest(), file);
    return std::move(saved_);
  }

 private:
  [[nodiscard]] Forest& forest() { return saved_.forest; }

  static std::uint32_t number(const Field& field, std::int64_t least, std::int64_t most) {
    return static_cast<std::uint32_t>(parse_integer(field, least, most));
  }

  std::uint32_t edge_of(const CsvRow& row) {
    const bool has_switches = forest().kind != CollectiveKind::all_to_all;
    const std::int64_t last = has_switches ? kMostVertices : forest().members - 1;
    const std::uint32_t from = number(row["src"], 0, last);
    const std::uint32_t to = number(row["dst"], 0, last);
    const Field path = row["path"];
    if (path.text.empty() && std::max(from, to) >= forest().members) {
      row[from > to ? "src" : "dst"].refuse("is no rank", "give an edge at a switch its path");
    }
    const auto [entry, is_new] =
        edges_.try_emplace({from, to, std::string{path.text}}, size32(edges_));
    if (is_new) {
      forest().edges.push_back({from, to});
      forest().vertices = std::max({forest().vertices, from + 1, to + 1});
      saved_.paths.push_back({std::string{path.text}, path.where});
    }
    return entry->second;
  }

  SavedForest saved_;
  std::uint32_t first_root_ = 0;
  std::map<std::uint32_t, std::pair<std::uint32_t, Location>> trees_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::string>, std::uint32_t> edges_;
};

}  // namespace

bool SavedForest::has_pinned_paths() const {
  return std::ranges::any_of(paths, [](const NamedPath& path) { return !path.text.empty(); });
}

Forest SavedForest::on(const LinkChart& chart, std::span<const NpuId> npus) const {
  std::vector<std::uint32_t> in_network(forest.vertices, kNone);
  std::ranges::transform(npus, in_network.begin(), [](NpuId npu) { return index_of(npu); });
  std::vector<std::uint32_t> reducing;
  for (std::uint32_t vertex = 0; vertex < chart.map.reduces.size(); ++vertex) {
    if (chart.map.reduces[vertex]) reducing.push_back(vertex);
  }
  const auto lies_at = [&](std::uint32_t of_tree, std::uint32_t vertex) {
    if (in_network[of_tree] == kNone && chart.map.reduces[vertex]) in_network[of_tree] = vertex;
    return in_network[of_tree] == vertex;
  };
  Forest found = forest;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const auto& [text, where] = paths[index];
    if (text.empty()) continue;
    Forest::Edge& edge = found.edges[index];
    std::vector<LinkMap::Arc> arcs;
    for (const std::uint32_t start :
         in_network[edge.from] == kNone ? reducing : std::vector{in_network[edge.from]}) {
      if (arcs.empty()) arcs = arcs_named(chart, start, text);
    }
    if (arcs.empty() || !lies_at(edge.from, arcs.front().src) ||
        !lies_at(edge.to, arcs.back().dst)) {
      throw InputError{
          where,
          fmt::format("these trees are for another topology or group: here the path {} "
                      "is missing, or ends at another NPU or a switch that cannot sum",
                      excerpt(text)),
          "synthesise them again for this network, or use --algorithm synthesized"};
    }
    for (const LinkMap::Arc& arc : arcs) edge.path.push_back(arc.link);
  }
  return found;
}

std::string trees_csv(const Forest& forest, const topologies::Topology& topology) {
  const LinkChart chart{topology};
  std::vector<std::string> edges;
  edges.reserve(forest.edges.size());
  for (const auto& [from, to, path] : forest.edges) {
    edges.push_back(fmt::format("{},{},{}", from, to, csv_cell(path_text(chart, path))));
  }
  std::string text = fmt::format("{}\n", fmt::join(kTreeColumns, ","));
  for (std::size_t index = 0; index < forest.trees.size(); ++index) {
    const Forest::Tree& tree = forest.trees[index];
    for (const auto& [step, inward] : kTreeSteps) {
      for (const std::uint32_t edge : inward ? tree.inward : tree.outward) {
        fmt::format_to(std::back_inserter(text), "{},{},{},{},{:.9g},{},{}\n",
                       name_of(forest.kind, kKinds), forest.members, index, tree.root, tree.share,
                       step, edges[edge]);
      }
    }
  }
  return text;
}

bool is_trees_csv(std::string_view text) {
  const std::string head = fold_case(text.substr(0, 4096));
  return head.find("share") != std::string::npos && head.find("start_ns") == std::string::npos;
}

SavedForest read_trees(std::string_view text, const std::string& file) {
  const CsvTable table{text, file, kTreeColumns};
  if (table.row_count() == 0) throw InputError{{file}, "this schedule has no trees", kWholeTrees};
  TreeRows rows{{table, 0}};
  for (std::size_t row = 0; row < table.row_count(); ++row) rows.add({table, row});
  return std::move(rows).finish(file);
}

}  // namespace astra::collectives::synthesis
