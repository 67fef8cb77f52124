#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/semicolons.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "topologies/readers/readers.hpp"

namespace astra::topologies {
namespace {

/// Counts the links that have the same ends as an earlier one.
std::int64_t count_repeated_links(const LinkGraph& graph) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  ends.reserve(graph.edges.size());
  for (const LinkGraph::Edge& edge : graph.edges) ends.emplace_back(edge.src, edge.dst);
  std::ranges::sort(ends);
  return std::ssize(std::ranges::unique(ends));
}

/// Letter case means nothing in a header, and yet it tells bits from bytes. "Gbps" is bits, unless
/// the latency's "Ns" shows that every word was given a capital.
Bandwidth bandwidth_unit(std::string_view bandwidth_column, std::string_view latency_column,
                         const std::string& path) {
  if (bandwidth_column.ends_with("GBps")) return 1_GBps;
  if (bandwidth_column.ends_with("Gbps") && !latency_column.ends_with("Ns")) {
    return Bandwidth{125'000'000};
  }
  throw InputError{
      {path},
      fmt::format("the column {} may count gigabits or gigabytes, since letter case tells them "
                  "apart",
                  excerpt(bandwidth_column)),
      "name it bandwidth_GBps for gigabytes a second, or bandwidth_Gbps for gigabits, beside "
      "latency_ns"};
}

/// Refuses a spreadsheet's error value, which would otherwise become the name of a switch.
void refuse_formula_error(const Field& field) {
  constexpr auto kNoValue = std::to_array<std::string_view>({"n/a", "na", "nan", "null", "none"});
  const std::string text = fold_case(field.text);
  if (text.starts_with('#') || text.starts_with('=') || text.starts_with("err:") ||
      std::ranges::count(kNoValue, text) > 0) {
    field.refuse("is what a spreadsheet or a script writes where it has no value",
                 "mend what computes this cell, and save the values again");
  }
}

/// A vertex with links in one direction only carries nothing, and is mostly a misspelt name. The
/// graph has an edge for each row.
void refuse_one_way_vertex(const LinkGraph& graph, const CsvTable& table,
                           std::pair<std::size_t, std::size_t> end_columns) {
  std::vector<bool> sends(graph.npus + graph.switches.size());
  std::vector<bool> receives(sends.size());
  for (const LinkGraph::Edge& edge : graph.edges) {
    sends[edge.src] = true;
    receives[edge.dst] = true;
  }
  for (std::size_t row = 0; row < graph.edges.size(); ++row) {
    const LinkGraph::Edge& edge = graph.edges[row];
    const bool only_sends = !receives[edge.src];
    if (!only_sends && sends[edge.dst]) continue;
    std::string problem = only_sends ? "has links out, but none in" : "has links in, but none out";
    if ((only_sends ? edge.src : edge.dst) < graph.npus) {
      problem += ", so the links do not join all the NPUs both ways";
    }
    table.field(row, only_sends ? end_columns.first : end_columns.second)
        .refuse(
            problem,
            "a link CSV has a row for each direction; add the missing ones, or correct the name");
  }
}

}  // namespace

LinkGraph read_link_csv(std::string_view text, const std::string& path, Warnings& warnings) {
  constexpr auto kColumns =
      std::to_array<std::string_view>({"src", "dst", "bandwidth_GBps", "latency_ns"});
  const CsvTable table{text, path, kColumns};
  std::array<std::size_t, kColumns.size()> columns{};
  std::ranges::transform(kColumns, columns.begin(), [&](auto name) { return table.column(name); });

  const Bandwidth unit =
      bandwidth_unit(table.header()[columns[2]], table.header()[columns[3]], path);
  const bool semicolons = has_semicolons(text, "latency_ns");
  const auto cell = [&](std::size_t row, std::size_t column) {
    Field field = table.field(row, columns[column]);
    refuse_formula_error(field);
    if (semicolons) refuse_point_of_thousands(field);
    return field;
  };

  // Switches are numbered from kMaxNpus until the NPUs have been counted.
  LinkGraph graph;
  std::map<std::string, std::uint32_t> switches;
  const auto vertex = [&](const Field& field) {
    if (field.text.empty() || field.text.find_first_of("0123456789+-.") == 0) {
      const auto npu = static_cast<std::uint32_t>(parse_integer(field, 0, kMaxNpus - 1));
      graph.npus = std::max(graph.npus, npu + 1);
      return npu;
    }
    const auto [found, added] = switches.try_emplace(boost::to_lower_copy(std::string{field.text}),
                                                     kMaxNpus + size32(switches));
    if (added) graph.switches.emplace_back(field.text);
    return found->second;
  };
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const Field dst = cell(row, 1);
    graph.edges.push_back({vertex(cell(row, 0)), vertex(dst),
                           parse_bandwidth_in(cell(row, 2), unit),
                           parse_time_in(cell(row, 3), 1ns)});
    refuse_loop(graph.edges.back(), dst);
  }
  for (LinkGraph::Edge& edge : graph.edges) {
    if (edge.src >= kMaxNpus) edge.src -= kMaxNpus - graph.npus;
    if (edge.dst >= kMaxNpus) edge.dst -= kMaxNpus - graph.npus;
  }
  require_linked_npus(graph, path);
  refuse_one_way_vertex(graph, table, {columns[0], columns[1]});
  if (const std::int64_t repeated = count_repeated_links(graph); repeated > 0) {
    warnings.add(WarningCode::suspect,
                 fmt::format("{}: {} row(s) repeat the ends of another, and are parallel links",
                             path, repeated));
  }
  return graph;
}

}  // namespace astra::topologies
