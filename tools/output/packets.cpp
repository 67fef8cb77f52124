#include "tools/output/packets.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/format.h>

#include "backends/packet/transport_settings.hpp"
#include "tools/output/parallel_axes.hpp"

namespace astra {
namespace {

constexpr std::size_t kPacketRowsShown = 4;

std::string indented_table(std::vector<TableRow> rows, std::string_view alignment) {
  if (rows.size() < 2) return {};
  for (TableRow& row : std::span{rows}.subspan(1)) row.front().insert(0, "  ");
  return format_table(rows, alignment) + "\n";
}

std::string flow_time_line(const NetworkCounters& counters) {
  std::string text = "mean " + format_time(counters.mean_flow_time);
  for (std::size_t index = 0; index < kFlowPercentiles.size(); ++index) {
    const int percentile = kFlowPercentiles[index];
    text += fmt::format(", {} {}", percentile == 100 ? "longest" : fmt::format("p{}", percentile),
                        format_time(counters.flow_times[index]));
  }
  return labelled_paragraph("Flow times", text);
}

std::string event_counts(const NetworkCounters& counters) {
  const LinkCounters all = all_links(counters);
  std::vector<std::string> parts;
  for (const auto& [noun, count] :
       std::to_array<Named<std::int64_t>>({{"mark", all.marks},
                                           {"trim", all.trims},
                                           {"drop", all.drops},
                                           {"timeout", counters.packets.timeouts},
                                           {"pause", all.pauses}})) {
    if (count > 0) parts.push_back(counted(count, noun));
  }
  return parts.empty() ? "no marks, trims or pauses" : fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

std::string class_name(std::uint32_t traffic_class, ClassMeaning meaning) {
  if (meaning == ClassMeaning::receiver) return fmt::format("flows to {}", traffic_class);
  const auto& [name, axis] = kParallelAxisNames.at(traffic_class);
  return axis == ParallelAxis::unknown ? "other traffic" : fmt::format("{} parallel", name);
}

std::string link_name(const LinkCounters& link) {
  return fmt::format("{} -> {}", link.src, link.dst);
}

std::string describe_transport(const Settings& settings) {
  const TransportSettings transport =
      settings.transport ? *settings.transport : TransportSettings{};
  const std::string_view name = transport.kind == TransportKind::nscc  ? "NSCC"
                                : transport.roce.cc_mode == kDcqcnMode ? "RoCE with DCQCN"
                                                                       : "RoCE with PFC alone";
  return fmt::format("{}, under {} routing", name,
                     name_of(settings.cluster.network.routing, kRoutings));
}

LinkCounters all_links(const NetworkCounters& counters) {
  LinkCounters all;
  for (const LinkCounters& link : counters.links) {
    all.marks += link.marks;
    all.trims += link.trims;
    all.drops += link.drops;
    all.pauses += link.pauses;
    all.deepest_queue = std::max(all.deepest_queue, link.deepest_queue);
  }
  return all;
}

std::vector<const LinkCounters*> congested_links(const NetworkCounters& counters,
                                                 std::size_t most) {
  std::vector<const LinkCounters*> links;
  for (const LinkCounters& link : counters.links) {
    if (!link.queue_bytes.empty() || link.marks + link.trims + link.pauses > 0)
      links.push_back(&link);
  }
  std::ranges::stable_sort(links, std::greater{}, [](const LinkCounters* link) {
    return std::tuple{link->trims + link->drops, link->deepest_queue, link->paused};
  });
  links.resize(std::min(links.size(), most));
  return links;
}

std::vector<TableRow> congestion_rows(const NetworkCounters& counters, std::size_t most) {
  std::vector<TableRow> rows{
      {"Congested links", "deepest queue", "marks", "trims", "pauses", "paused"}};
  for (const LinkCounters* link : congested_links(counters, most)) {
    rows.push_back({link_name(*link), format_size(link->deepest_queue), format_count(link->marks),
                    format_count(link->trims), format_count(link->pauses),
                    link->pauses == 0 ? "-" : format_time(link->paused)});
  }
  return rows;
}

std::vector<TableRow> interference_rows(const NetworkCounters& counters, ClassMeaning meaning,
                                        std::size_t most) {
  std::vector<TableRow> rows{{"Who waited", "behind", "mostly at", "a packet", "by pauses"}};
  for (const Interference& pair : counters.interference) {
    if (rows.size() > most) break;
    rows.push_back({class_name(pair.victim, meaning),
                    pair.culprit == pair.victim ? "itself" : class_name(pair.culprit, meaning),
                    link_name(counters.links[pair.link]), format_time(pair.mean_wait),
                    format_share(pair.share_by_pauses)});
  }
  return rows;
}

std::string packet_lines(const Settings& settings, const NetworkCounters* counters,
                         ClassMeaning meaning, const std::string& caveat) {
  if (counters == nullptr) return caveat.empty() ? "" : labelled_paragraph("Packets", caveat);
  const PacketTotals& packets = counters->packets;
  const bool has_fluid = std::ranges::any_of(counters->links, &LinkCounters::fluid);
  if (counters->flow_count == 0) {
    return has_fluid ? labelled_paragraph("Packets",
                                          "None: all traffic kept to fluid dimensions. --set "
                                          "transport.fluid=none plays those too.")
                     : "";
  }
  std::string text = fmt::format("{}: {} in {}", describe_transport(settings),
                                 counted(packets.data + packets.skipped, "packet"),
                                 counted(counters->flow_count, "flow"));
  if (packets.skipped > 0) {
    const auto all = static_cast<double>(packets.data + packets.skipped);
    text += fmt::format(", {} of them skipped",
                        format_share(static_cast<double>(packets.skipped) / all));
  }
  text += fmt::format("; {}.{}", event_counts(*counters),
                      has_fluid ? " The links of transport.fluid have no packets." : "");
  const std::string tables =
      indented_table(congestion_rows(*counters, kPacketRowsShown), "<>") +
      indented_table(interference_rows(*counters, meaning, kPacketRowsShown), "<<<>");
  return labelled_paragraph("Packets", text) + flow_time_line(*counters) +
         (tables.empty() ? "" : "\n" + tables);
}

}  // namespace astra
