#include "simulation/simulate.hpp"

#include "astra_core/io/file.hpp"
#include "simulation/baseline.hpp"
#include "tools/command.hpp"
#include "tools/explain/tables.hpp"
#include "tools/explain/trace_events.hpp"
#include "tools/number_list.hpp"
#include "tools/output/flow_file.hpp"
#include "tools/output/simulation.hpp"
#include "tools/report/writers.hpp"

namespace astra::tools {

using simulation::Details;

namespace {

struct SimulateRequest {
  bool what_ifs = false;
  std::optional<std::string> baseline;
  std::optional<std::string> links;
  std::optional<std::string> rank_table;
  std::optional<std::string> collective_table;
  std::optional<std::string> timeline;
  std::optional<std::vector<std::uint32_t>> timeline_ranks;
  std::optional<std::string> flow_file;
};

/// What the simulation has to work out. A page shows all of it.
Details details_for(const SimulateRequest& request, bool for_page) {
  Details details;
  details.what_ifs = for_page || request.what_ifs;
  details.links = for_page || request.links;
  details.collectives = for_page || request.collective_table;
  details.timeline = for_page || request.timeline;
  if (request.timeline_ranks && !details.timeline) {
    throw simulation::UsageError{"--timeline-ranks has no timeline to show",
                                 "add --timeline, or --report with a page"};
  }
  if (request.timeline_ranks) details.ranks = *request.timeline_ranks;
  return details;
}

void write_simulation_files(const SimulateRequest& request, simulation::Result& result) {
  if (request.links) write_file(*request.links, link_csv(result));
  if (request.rank_table) write_file(*request.rank_table, rank_csv(result));
  if (request.collective_table) write_file(*request.collective_table, collective_csv(result));
  if (request.timeline) write_file(*request.timeline, trace_events(result));
  const std::optional<simulation::Timeline>& timeline = result.explanation.timeline;
  if (timeline && !timeline->complete && !request.timeline_ranks) {
    result.warnings.add(
        WarningCode::incomplete,
        fmt::format("the timeline shows {} of {}, to keep it small; --timeline-ranks names others",
                    timeline->ranks.size(),
                    counted(std::ssize(result.jobs.front().ranks), "rank")));
  }
}

Report run_simulate(const SimulateRequest& request, const simulation::Arguments& arguments) {
  simulation::Settings settings = simulation::settings_of(arguments);
  if (settings.jobs.front().workload.path.empty()) {
    throw simulation::UsageError{
        "no workload is given",
        "add --workload with a model such as llama3-70b, a Chakra prefix, folder or "
        "file, or a text workload"};
  }
  prepare_flow_file(request.flow_file, arguments, settings);
  // A table has only the figures of a plain run, so it needs no what-ifs and no timeline.
  const bool for_page = arguments.report() && form_of_file(*arguments.report()) != FileForm::table;
  const Details details = details_for(request, for_page);
  std::optional<Value> baseline;
  if (request.baseline) baseline = simulation::read_baseline(*request.baseline);
  if (!arguments.outputs.empty()) {
    std::vector<std::string> inputs = simulation::input_files(settings);
    if (request.baseline) inputs.push_back(*request.baseline);
    simulation::check_outputs(arguments, inputs);
  }
  simulation::Result result = simulation::simulate(settings, details, arguments.progress);
  write_flow_file(settings, result.counters.get());
  write_simulation_files(request, result);

  Report report = simulation_report(settings, kept(std::move(result)), baseline);
  if (for_page) return report;
  // A page that was not asked for beforehand needs details that the run did not work out.
  report.in_full = [settings = kept(std::move(settings)), all = details_for(request, true),
                    baseline = kept(std::move(baseline))](const OnProgress& progress) {
    return simulation_report(*settings, kept(simulation::simulate(*settings, all, progress)),
                             *baseline);
  };
  return report;
}

}  // namespace

Command simulate_command() {
  using R = SimulateRequest;
  return make_command(
      {.name = "simulate",
       .summary = "Runs a workload on a cluster, and says where the time goes",
       .example = "simulate --workload llama3-8b --cluster dgx-h100 --npus 64",
       .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::run, Topic::cluster,
                  Topic::collectives, Topic::simulation},
       .accuracy =
           "Compute is as the workload gives it, and communication is predicted. \"astra validate "
           "collectives\" gives the errors of the presets against measured collectives."},
      run_simulate,
      {
          {flag("what-if", "",
                "Simulates again with more bandwidth, no latency, faster compute and a free "
                "network, and ranks the gains; a page from --report has them too"),
           &R::what_ifs, codec::boolean},
          {flag("baseline", "RESULT.json", "Shows what changed since an earlier run with --json"),
           &R::baseline, flag_codec::kFile},
          {links_flag(), &R::links, flag_codec::kFile},
          {output_flag("rank-table", "FILE", "Writes a CSV row for each rank: where its time goes"),
           &R::rank_table, flag_codec::kFile},
          {output_flag("collective-table", "FILE",
                       "Writes a CSV row for each collective: its algorithm, time and slowdown "
                       "from contention"),
           &R::collective_table, flag_codec::kFile},
          {output_flag("timeline", "FILE", "Writes a timeline as Trace Event JSON, for Perfetto"),
           &R::timeline, flag_codec::kFile},
          {flag("timeline-ranks", "LIST",
                "The ranks that the timeline and the report show, such as 0,8-15 or 0-63:8"),
           &R::timeline_ranks, flag_codec::kNumberList},
          {flow_file_flag(), &R::flow_file, flag_codec::kFile},
      });
}

}  // namespace astra::tools
