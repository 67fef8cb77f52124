#include "tools/explain/tables.hpp"

#include "astra_core/io/csv.hpp"
#include "astra_core/printable.hpp"
#include "backends/counters.hpp"
#include "tools/command.hpp"
#include "tools/explain/parts.hpp"

namespace astra::tools {

using simulation::Result;

namespace {

std::string text_cell(std::string_view text) { return csv_cell(printable(text)); }

}  // namespace

SettingKey links_flag() {
  return output_flag("links", "FILE",
                     "Writes a CSV row for each link: its bytes and its time in use");
}

std::string link_csv(const Result& result) {
  const Time run = whole_run(result);
  std::string text = "src,dst,bandwidth_GBps,bytes,dimension,in_use_ns,in_use_share";
  text += result.counters ? ",deepest_queue_bytes,marks,trims,drops,pauses,paused_ns\n" : "\n";
  for (std::size_t row = 0; row < result.explanation.links.size(); ++row) {
    const simulation::LinkRow& link = result.explanation.links[row];
    text += fmt::format("{},{},{},{:.15g},{},{},{:.6g}", text_cell(link.src), text_cell(link.dst),
                        gigabytes_per_second(link.bandwidth), link.bytes,
                        text_cell(result.explanation.axes[link.axis].name), csv_time(link.busy),
                        time_ratio(link.busy, run));
    if (result.counters) {  // The rows are then the counters' own.
      const backends::LinkCounters& counts = result.counters->links[row];
      text += fmt::format(",{},{},{},{},{},{}", counts.deepest_queue.count, counts.marks,
                          counts.trims, counts.drops, counts.pauses, csv_time(counts.paused));
    }
    text += '\n';
  }
  return text;
}

std::string rank_csv(const Result& result) {
  std::string text = "rank,npu,finish_ns";
  for (const auto& part : kRankParts) text.append(",").append(part.key);
  text += '\n';
  const std::vector<simulation::RankResult>& ranks = result.jobs.front().ranks;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    text += fmt::format("{},{},{}", rank, index_of(result.explanation.npus[rank]),
                        csv_time(ranks[rank].finish));
    for (const auto& part : kRankParts) text.append(",").append(csv_time(ranks[rank].*part.time));
    text += '\n';
  }
  return text;
}

std::string collective_csv(const Result& result) {
  std::string text =
      "group,name,kind,ranks,size_bytes,algorithm,count,mean_time_ns,time_alone_ns,slowdown,"
      "busbw_GBps\n";
  for (const simulation::CollectiveRow& row : result.explanation.collectives) {
    text += fmt::format("{},{},{},{},{},{},{},{},{},{:.6g},{:.6g}\n", text_cell(row.group),
                        text_cell(row.name), name_of(row.kind, kCollectiveKinds), row.members,
                        row.size.count, text_cell(row.algorithm), row.count,
                        csv_time(row.mean_time), csv_time(row.time_alone),
                        time_ratio(row.mean_time, row.time_alone, 1), row.bus_bandwidth / 1e9);
  }
  return text;
}

}  // namespace astra::tools
