#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "search/overlay/files/files.hpp"
#include "tools/command.hpp"
#include "tools/overlay/inputs.hpp"
#include "tools/overlay/report.hpp"
#include "tools/report/report.hpp"

namespace astra::tools {

namespace {

void write_overlay_arcs(const std::string& path, const overlay::Findings& findings,
                        Warnings& warnings) {
  const search::overlay::Assessment& chosen = findings.study.chosen();
  const search::overlay::SiloNetwork& network = findings.model.network();
  write_file(path, search::overlay::overlay_csv(
                       search::overlay::arcs_of(chosen.scheme, network.size()), network));
  if (std::holds_alternative<search::overlay::Overlay>(chosen.scheme)) return;
  warnings.add(WarningCode::simplified,
               fmt::format("{} has every arc of {}, which does not use them all at once; --overlay "
                           "would, and so gives "
                           "another time",
                           path, search::overlay::design_name(chosen.design)));
}

Report run_optimize_overlay(const overlay::OverlayRequest& asked,
                            const simulation::Arguments& arguments) {
  if (!asked.network) {
    throw simulation::UsageError{
        "no network is given",
        "add --network with GML, GraphML or a CSV of sites or links, such as examples/sites.csv"};
  }
  const simulation::Settings settings = overlay::overlay_settings(arguments);
  search::overlay::StudyRequest request = overlay::study_request(asked, settings);
  request.search.progress = arguments.progress;
  std::vector<std::string> inputs = simulation::input_files(settings);
  inputs.insert(inputs.end(), {*asked.network, asked.overlay.value_or("")});
  simulation::check_outputs(arguments, inputs);

  Warnings warnings;
  if (request.design != search::overlay::Design::best && (asked.effort || asked.ranking)) {
    warnings.add(WarningCode::ignored,
                 "--effort and --rank-by steer the search for the design best, which does not run");
  }
  const auto network = kept(search::overlay::read_silo_network(*asked.network, warnings));
  if (asked.overlay)
    request.given = search::overlay::read_overlay(*asked.overlay, *network, warnings);
  search::overlay::DelayModel model{
      *network, overlay::complete_conditions(asked, arguments, settings, *network, warnings)};
  search::overlay::Study study = search::overlay::run_study(model, request);
  const auto findings =
      kept(overlay::Findings{network, std::move(model), std::move(request), std::move(study)});
  if (asked.output) write_overlay_arcs(*asked.output, *findings, warnings);
  Report report = overlay::overlay_report(findings, !arguments.outputs.empty());
  report.warnings = warnings;
  return report;
}

}  // namespace

Command optimize_overlay_command() {
  return make_command(
      {.name = "optimize overlay",
       .summary = "Designs who sends to whom when silos far apart train one model",
       .example =
           "optimize overlay --network examples/sites.csv --model-size 6MB --compute-time 25ms",
       .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::cluster, Topic::simulation},
       .main_table = "designs",
       .accuracy = "Round times come from a model of delays, and are not checked against measured "
                   "training. "
                   "Rounds to a target come from a small proxy problem."},
      run_optimize_overlay, overlay::overlay_flags());
}

}  // namespace astra::tools
