#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "search/overlay/files/files.hpp"
#include "tools/command.hpp"
#include "tools/output_files.hpp"
#include "tools/overlay/findings.hpp"
#include "tools/overlay/inputs.hpp"
#include "tools/report/report.hpp"

namespace astra {
namespace {

void check_overlay_outputs(const Arguments& arguments, const Settings& settings) {
  std::vector<std::string> inputs = input_files(settings);
  for (const char* flag : {"network", "overlay"}) {
    if (const auto path = arguments.find(flag)) inputs.push_back(*path);
  }
  check_outputs(arguments, inputs);
}

void write_overlay_arcs(const std::string& path, const overlay::Findings& findings,
                        Warnings& warnings) {
  const overlay::Assessment& chosen = findings.study.chosen();
  const overlay::SiloNetwork& network = findings.model.network();
  write_file(path, overlay_csv(overlay::arcs_of(chosen.scheme, network.size()), network));
  if (std::holds_alternative<overlay::Overlay>(chosen.scheme)) return;
  warnings.add(WarningCode::simplified,
               fmt::format("{} has every arc of {}, which does not use them all at once; --overlay "
                           "would, and so gives "
                           "another time",
                           path, design_name(chosen.design)));
}

Report run_optimize_overlay(const Arguments& arguments) {
  const std::optional<std::string> network_path = arguments.find("network");
  if (!network_path) {
    throw UsageError{
        "no network is given",
        "add --network with GML, GraphML or a CSV of sites or links, such as examples/sites.csv"};
  }
  const Settings settings = overlay::overlay_settings(arguments);
  overlay::StudyRequest request = overlay::read_request(arguments, settings);
  check_overlay_outputs(arguments, settings);

  Warnings warnings;
  if (request.design != overlay::Design::best &&
      (arguments.has("effort") || arguments.has("rank-by"))) {
    warnings.add(WarningCode::ignored,
                 "--effort and --rank-by steer the search for the design best, which does not run");
  }
  const auto network = kept(overlay::read_silo_network(*network_path, warnings));
  if (const auto path = arguments.find("overlay")) {
    request.given = read_overlay(*path, *network, warnings);
  }
  const auto model = std::make_shared<const overlay::DelayModel>(
      *network, read_conditions(arguments, settings, *network, warnings));
  const auto study = kept(run_study(*model, request));
  const overlay::Findings findings{*model, request, *study};
  if (const auto path = arguments.find("output")) write_overlay_arcs(*path, findings, warnings);
  // The model refers to the network.
  const auto draw = [network, model, study, request](const OnProgress& progress) {
    auto search = request.search;
    search.progress = progress;
    return overlay_page({*model, request, *study}, vary_access(*model, *study, search));
  };
  return {.data = overlay_json(findings),
          .summary = overlay_summary(findings, arguments.has("output") || arguments.has("report")),
          .warnings = warnings,
          .draw = draw};
}

}  // namespace

Command optimize_overlay_command() {
  return {
      .name = "optimize overlay",
      .summary = "Designs who sends to whom when silos far apart train one model",
      .example =
          "optimize overlay --network examples/sites.csv --model-size 6MB --compute-time 25ms",
      .flags = overlay::overlay_flags(),
      .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::cluster, Topic::simulation},
      .run = run_optimize_overlay,
      .main_table = "designs",
      .accuracy =
          "Round times come from a model of delays, and are not checked against measured training. "
          "Rounds to a target come from a small stand-in problem.",
  };
}

}  // namespace astra
