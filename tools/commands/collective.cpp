#include <algorithm>
#include <chrono>

#include <fmt/format.h>

#include "astra_core/io/file.hpp"
#include "astra_core/keys/codec.hpp"
#include "search/sweep/values.hpp"
#include "simulation/analysis/packet_caveat.hpp"
#include "simulation/collective_timing.hpp"
#include "tools/command.hpp"
#include "tools/explain/tables.hpp"
#include "tools/explain/trace_events.hpp"
#include "tools/html/plot.hpp"
#include "tools/number_list.hpp"
#include "tools/output/hardware.hpp"
#include "tools/output/network.hpp"
#include "tools/output/packets.hpp"

namespace astra::tools {

using simulation::CollectiveTiming;
using simulation::Details;
using simulation::UsageError;

namespace {

constexpr std::uint64_t kMostSizes = 10'000;

// A collective's table has the columns and the digits of nccl-tests.
constexpr FactUnit kPlainBytes{"bytes", [](double size) { return fmt::format("{:.0f}", size); },
                               "B"};
constexpr FactUnit kMicroseconds{
    "ns", [](double time) { return fmt::format("{:.2f}", time / 1e3); }, "us"};
constexpr FactUnit kPlainRate{"GB/s", [](double rate) { return fmt::format("{:.2f}", rate); },
                              "GB/s"};
constexpr FactUnit kShareReached{"share", format_share, "reached"};
constexpr FactUnit kShareBusy{"share", format_share, "busy"};

struct CollectiveCommandRequest {
  CollectiveKind kind{};
  std::vector<Bytes> sizes;
  std::vector<NpuId> members;
  std::optional<std::string> links;
  std::optional<std::string> timeline;
  std::vector<std::uint32_t> timeline_ranks;
};

/// A list of sizes and ranges, as --vary takes them.
std::vector<Bytes> parse_sizes(const Value& list) {
  search::sweep::Values texts;
  for (const Value& item : split_items(list)) {
    // A range takes units of every kind, so only `parse_size` can say what is wrong with a size.
    static_cast<void>(parse_size({item.text.substr(0, item.text.find("..")), item.key}));
    texts.add_value_or_range(item.field(), true);
    if (texts.size() <= kMostSizes) continue;
    item.field().refuse(
        fmt::format("makes more than the limit of {} sizes", format_count(kMostSizes)),
        "take a longer step, or double, as in 8B..8GiB");
  }
  std::vector<Bytes> sizes(texts.size());
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    sizes[index] = parse_size({texts[index], "--size"});
  }
  return sizes;
}

/// What the simulation has to work out for --links and --timeline, which show one run.
Details collective_details(const CollectiveCommandRequest& request) {
  Details details{.links = request.links.has_value(),
                  .timeline = request.timeline.has_value(),
                  .ranks = request.timeline_ranks};
  if ((details.links || details.timeline) && request.sizes.size() > 1) {
    throw UsageError{"--links and --timeline show one run, and there are several sizes",
                     "give one --size"};
  }
  if (!details.ranks.empty() && !details.timeline) {
    throw UsageError{"--timeline-ranks has no timeline to show", "add --timeline"};
  }
  return details;
}

void write_collective_files(const CollectiveCommandRequest& request,
                            const simulation::Result& result, Warnings& warnings) {
  if (request.links) write_file(*request.links, link_csv(result));
  const std::optional<simulation::Timeline>& timeline = result.explanation.timeline;
  if (!timeline) return;
  write_file(*request.timeline, trace_events(result));
  Time last{};
  for (const simulation::RankTimeline& rank : timeline->ranks) {
    for (const simulation::Span& span : rank.spans) last = std::max(last, span.end);
  }
  const Time time = result.jobs.front().time();
  if (result.grain != simulation::Grain::messages && timeline->complete &&
      std::chrono::abs(last - time) > time / 20) {
    warnings.add(WarningCode::simplified,
                 fmt::format("the timeline plays each message and ends at {}, while the time given "
                             "is that of whole phases; --grain messages makes them one run",
                             format_time(last)));
  }
}

Facts timing_facts(const CollectiveTiming& row) {
  Facts facts{
      {"size_bytes", "size", row.size, kPlainBytes},
      {"time_ns", "time", row.time, kMicroseconds},
      {"sent_bytes", "payload sent", row.sent_bytes},
      {"algbw_GBps", "algbw", row.algorithm_bandwidth / 1e9, kPlainRate},
      {"busbw_GBps", "busbw", row.bus_bandwidth / 1e9, kPlainRate},
      {"lower_bound_ns", "lower bound", row.bound},
      {"bound", time_share(row.bound, row.bound == Time{} ? Time{} : row.time), kShareReached},
      {"algorithm", "algorithm", row.use.algorithm},
      {"chunks", "chunks", row.use.chunks},
      dimensions_fact(row.axes)};
  for (const simulation::AxisUse& axis : row.axes) {
    facts.emplace_back(axis.name, time_share(axis.busiest_link_time, row.time), kShareBusy);
  }
  return facts + packet_facts(row.counters.get(), ClassMeaning::parallel_axis, "");
}

Html size_curves(const simulation::CollectiveTimings& timings) {
  if (timings.rows.size() < 2) return {};
  Series bus{"", {}, Hue::blue};
  Series time{"Simulated", {}, Hue::blue};
  Series bound{"Lower bound", {}, Hue::grey, Series::Style::dashes};
  for (const CollectiveTiming& row : timings.rows) {
    const auto size = static_cast<double>(row.size.count);
    bus.points.push_back({size, row.bus_bandwidth / 1e9});
    time.points.push_back({size, to_seconds(row.time), row.use.algorithm});
    bound.points.push_back({size, to_seconds(row.bound)});
  }
  const PlotAxis sizes{.label = "Size", .unit = PlotAxis::Unit::bytes, .logarithmic = true};
  return columns(
      panel("Bus bandwidth", plot(sizes, {.label = "GB/s", .from_zero = true}, {bus})) +
      panel("Time",
            plot(sizes, {.label = "Time", .unit = PlotAxis::Unit::seconds, .logarithmic = true},
                 {bound, time})));
}

Report collective_report(const simulation::Settings& settings, CollectiveKind kind,
                         const std::shared_ptr<const simulation::CollectiveTimings>& timings) {
  Report report{.facts = {{"kind", "collective", name_of(kind, kCollectiveKinds)},
                          {"npus", "NPUs", timings->members},
                          {"backend", "backend", name_of(settings.backend, backends::kBackends)},
                          {"grain", "granularity", name_of(timings->grain, simulation::kGrains)},
                          hardware_fact(settings.cluster),
                          {"rows", "sizes", each(timings->rows, timing_facts), Fact::Role::opened}},
                .warnings = timings->warnings};
  report.draw("Against size", drawing_of(size_curves, timings));
  report.heading("Figures").only_on_page();
  add_cluster_title(report, name_of(kind, kCollectiveKinds), settings.cluster, timings->members);
  const CollectiveTiming& last = timings->rows.back();
  TableView view{.columns = {"size_bytes", "time_ns", "algbw_GBps", "busbw_GBps", "bound"}};
  for (const simulation::AxisUse& axis : last.axes) view.columns.push_back(axis.name);
  view.columns.insert(view.columns.end(), {"chunks", "algorithm"});
  report.show("rows", view);
  report.note(
      "bound: the least time that the members' bandwidth allows, as a share of the time taken");
  report.note(
      "busy: the bytes on a dimension's busiest link over its bandwidth, as the same share");
  add_busiest_link_line(report, last.axes, last.time);
  add_ecmp_line(report, settings, last.axes);
  show_packets(
      report,
      packet_facts(last.counters.get(), ClassMeaning::parallel_axis,
                   simulation::packet_caveat(settings, {&last.use, 1}, last.axes, last.time)),
      settings, last.counters.get());
  report.line("Simulated", "as {grain} on the {backend} backend");
  return report;
}

Report run_collective(const CollectiveCommandRequest& request,
                      const simulation::Arguments& arguments) {
  if (request.kind != CollectiveKind::barrier && request.sizes.empty()) {
    throw UsageError{"no size is given", "add --size 64MiB, or a range such as --size 8B..8GiB"};
  }
  const std::vector<Bytes> sizes = request.sizes.empty() ? std::vector{Bytes{}} : request.sizes;
  const simulation::Settings settings = simulation::settings_of(arguments);
  check_members(request.members, arguments);
  const Details details = collective_details(request);
  if (!arguments.outputs.empty())
    simulation::check_outputs(arguments, simulation::input_files(settings));
  const auto timings = kept(simulation::time_collective(
      settings, request.kind, sizes, request.members, nullptr, arguments.progress));
  Report report = collective_report(settings, request.kind, timings);
  if (details.links || details.timeline) {
    const Bytes size = timings->rows.front().size;
    write_collective_files(
        request,
        simulation::explain_collective(settings, request.kind, size, request.members, details),
        report.warnings);
  }
  return report;
}

}  // namespace

Command collective_command() {
  using R = CollectiveCommandRequest;
  return make_command(
      {.name = "collective",
       .operand = "KIND",
       .summary = "Times one collective: all-reduce, all-gather, reduce-scatter, all-to-all, "
                  "broadcast, reduce, gather, scatter or barrier",
       .example = "collective all-reduce --size 1MiB..1GiB --cluster dgx-h100 --npus 64",
       .topics = {Topic::cluster, Topic::collectives, Topic::simulation},
       .main_table = "rows",
       .accuracy =
           "A prediction. \"astra validate collectives\" gives the errors of the presets against "
           "measured collectives, and \"astra calibrate\" fits a cluster to yours."},
      run_collective,
      {
          {operand("collective"), &R::kind, codec::kChoice<kCollectiveKinds>},
          {flag("size", "SIZES",
                "The whole buffer on one rank, as nccl-tests counts it: the result of an "
                "all-gather or a gather, and the input of the others. 8B..8GiB doubles through "
                "a range, 8B..8GiB:x4 and 1GB..4GB:1GB take other steps, and commas join several"),
           &R::sizes, Codec<std::vector<Bytes>>{parse_sizes, flag_codec::print_nothing}},
          {flag("ranks", "NPUS",
                "The NPUs that take part: a count, or a list such as 0-3,8 or 0-63:8 (every "
                "eighth). It cannot go with --placement or --job-npus"),
           &R::members, flag_codec::kMembers},
          {links_flag(), &R::links, flag_codec::kFile},
          {output_flag("timeline", "FILE", "Writes each message as Trace Event JSON, for Perfetto"),
           &R::timeline, flag_codec::kFile},
          {flag("timeline-ranks", "LIST", "The senders that the timeline shows, such as 0,8-15"),
           &R::timeline_ranks, flag_codec::kNumberList},
      });
}

}  // namespace astra::tools
