#include "tools/output/packets.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/format.h>

#include "backends/packet/transport_settings.hpp"
#include "tools/output/parallel_axes.hpp"

namespace astra::tools {

using backends::LinkCounters;
using backends::NetworkCounters;

namespace {

constexpr std::size_t kPacketRowsShown = 4;
constexpr std::size_t kCongestedLinksListed = 20;

/// Sums over the links, and the deepest of their queues.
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

Facts congestion_facts(const LinkCounters& link) {
  return {{"deepest_queue_bytes", "deepest queue", link.deepest_queue},
          {"marks", "marks", link.marks},
          {"trims", "trims", link.trims},
          {"drops", "drops", link.drops},
          {"pauses", "pauses", link.pauses}};
}

Facts congested_link_facts(const LinkCounters* link) {
  const auto whole = [](float bytes) { return static_cast<std::int64_t>(bytes); };
  return Facts{{"link", link_name(*link)}, {"src", "from", link->src}, {"dst", "to", link->dst}} +
         congestion_facts(*link) +
         Facts{{"paused_ns", "paused", Datum(link->paused).shown_as(link->pauses == 0 ? "-" : "")},
               {"queue_bytes", "queue in each slice", each(link->queue_bytes, whole)}};
}

Facts flow_time_facts(const NetworkCounters& counters) {
  Facts times{{"mean_ns", "mean", counters.mean_flow_time}};
  for (std::size_t index = 0; index < backends::kFlowPercentiles.size(); ++index) {
    const std::string name = fmt::format("p{}", backends::kFlowPercentiles[index]);
    times.emplace_back(name + "_ns", backends::kFlowPercentiles[index] == 100 ? "longest" : name,
                       counters.flow_times[index]);
  }
  return times;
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
  return axis == workloads::ParallelAxis::unknown ? "other traffic"
                                                  : fmt::format("{} parallel", name);
}

std::string link_name(const LinkCounters& link) {
  return fmt::format("{} -> {}", link.src, link.dst);
}

std::string describe_transport(const simulation::Settings& settings) {
  const backends::TransportSettings transport =
      settings.transport ? *settings.transport : backends::TransportSettings{};
  const std::string_view name = transport.kind == backends::TransportKind::nscc ? "NSCC"
                                : transport.roce.cc_mode == backends::kDcqcnMode
                                    ? "RoCE with DCQCN"
                                    : "RoCE with PFC alone";
  return fmt::format("{}, under {} routing", name,
                     name_of(settings.cluster.network.routing, topologies::kRoutings));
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

Facts packet_facts(const NetworkCounters* counters, ClassMeaning meaning,
                   const std::string& caveat) {
  const Facts warned{
      {"packet_caveat", "why packets would give another time", only_if(!caveat.empty(), caveat)}};
  if (counters == nullptr) return warned + Facts{{"packets", "packets", Datum{}}};
  const auto wait_facts = [&](const backends::Interference& pair) {
    const std::string culprit = class_name(pair.culprit, meaning);
    return Facts{{"victim", "who waited", class_name(pair.victim, meaning)},
                 {"culprit", "cause", culprit},
                 {"behind", pair.culprit == pair.victim ? "itself" : culprit},
                 {"link", "mostly at", link_name(counters->links[pair.link])},
                 {"mean_wait_ns", "a packet", pair.mean_wait},
                 {"share_by_pauses", "by pauses", pair.share_by_pauses, unit::share}};
  };
  const backends::PacketTotals& packets = counters->packets;
  const Facts all =
      Facts{{"flows", "flows", counters->flow_count},
            {"flow_time", "flow times", flow_time_facts(*counters)},
            {"data_packets", "data packets", packets.data},
            {"control_packets", "control packets", packets.control},
            {"resent_packets", "packets sent again", packets.resent},
            {"skipped_packets", "packets that a shortcut skipped", packets.skipped},
            {"timeouts", "timeouts", packets.timeouts}} +
      congestion_facts(all_links(*counters)) +
      Facts{{"queue_slice_ns", "length of a slice", counters->slice},
            {"congested_links", "congested links",
             each(congested_links(*counters, kCongestedLinksListed), congested_link_facts)},
            {"interference", "who waited behind whom", each(counters->interference, wait_facts)}};
  return warned + Facts{{"packets", "packets", all}};
}

void show_packets(Report& report, const Facts& facts, const simulation::Settings& settings,
                  const NetworkCounters* counters) {
  const auto value = [&](std::string_view path) { return find_fact(facts, path)->value; };
  if (counters == nullptr) {
    report.line("Packets", "{}", value("packet_caveat").text());
    return;
  }
  const bool has_fluid = std::ranges::any_of(counters->links, &LinkCounters::fluid);
  if (counters->flow_count == 0) {
    report.line("Packets", has_fluid ? "None: all traffic kept to fluid dimensions. --set "
                                       "transport.fluid=none plays those too."
                                     : "");
    return;
  }
  const std::int64_t skipped = counters->packets.skipped;
  const std::int64_t all = counters->packets.data + skipped;
  const double share = static_cast<double>(skipped) / static_cast<double>(all);
  report.line("Packets", "{}: {} in {}{}; {}.{}", describe_transport(settings),
              counted(all, "packet"), counted(counters->flow_count, "flow"),
              skipped == 0 ? "" : fmt::format(", {} of them skipped", format_share(share)),
              event_counts(*counters),
              has_fluid ? " The links of transport.fluid have no packets." : "");
  const std::vector<std::string> times =
      each(value("packets.flow_time").members(),
           [](const Fact& time) { return time.label + ' ' + time.value.for_people(); });
  report.line("Flow times", "{}", fmt::join(times, ", "));
  report.show(*find_fact(facts, "packets.congested_links"),
              {.title = "Congested links",
               .columns = {"link", "deepest_queue_bytes", "marks", "trims", "pauses", "paused_ns"},
               .most = kPacketRowsShown});
  report.show(*find_fact(facts, "packets.interference"),
              {.title = "Who waited",
               .columns = {"victim", "behind", "link", "mean_wait_ns", "share_by_pauses"},
               .most = kPacketRowsShown});
  if (counters->interference.empty()) return;
  report
      .note(
          "The wait is the mean over all of a class's packets, from samples of the queues. A wait "
          "in a paused port is charged to the queue that caused the pause.")
      .only_on_page();
}

}  // namespace astra::tools
