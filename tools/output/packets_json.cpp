#include "tools/output/packets_json.hpp"

#include <fmt/core.h>

namespace astra {
namespace {

constexpr std::size_t kCongestedLinksListed = 20;

Json congestion_json(const LinkCounters& link) {
  return {{"deepest_queue_bytes", link.deepest_queue.count},
          {"marks", link.marks},
          {"trims", link.trims},
          {"drops", link.drops},
          {"pauses", link.pauses}};
}

}  // namespace

void add_packets_json(Json& body, const NetworkCounters* counters, ClassMeaning meaning,
                      const std::string& caveat) {
  if (!caveat.empty()) body["packet_caveat"] = caveat;
  if (counters == nullptr) return;
  const PacketTotals& packets = counters->packets;
  Json times{{"mean_ns", to_nanoseconds(counters->mean_flow_time)}};
  for (std::size_t index = 0; index < kFlowPercentiles.size(); ++index) {
    times[fmt::format("p{}_ns", kFlowPercentiles[index])] =
        to_nanoseconds(counters->flow_times[index]);
  }
  Json json{{"flows", counters->flow_count},    {"flow_time", times},
            {"data_packets", packets.data},     {"control_packets", packets.control},
            {"resent_packets", packets.resent}, {"skipped_packets", packets.skipped},
            {"timeouts", packets.timeouts}};
  json.update(congestion_json(all_links(*counters)));
  json["queue_slice_ns"] = to_nanoseconds(counters->slice);
  json["congested_links"] =
      json_list(congested_links(*counters, kCongestedLinksListed), [](const LinkCounters* link) {
        Json row{{"src", link->src}, {"dst", link->dst}};
        row.update(congestion_json(*link));
        row["paused_ns"] = to_nanoseconds(link->paused);
        row["queue_bytes"] = json_list(
            link->queue_bytes, [](float bytes) { return static_cast<std::int64_t>(bytes); });
        return row;
      });
  json["interference"] = json_list(counters->interference, [&](const Interference& pair) {
    return Json{{"victim", class_name(pair.victim, meaning)},
                {"culprit", class_name(pair.culprit, meaning)},
                {"link", link_name(counters->links[pair.link])},
                {"mean_wait_ns", to_nanoseconds(pair.mean_wait)},
                {"share_by_pauses", pair.share_by_pauses}};
  });
  body["packets"] = std::move(json);
}

}  // namespace astra
