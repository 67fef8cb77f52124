#include "astra_core/io/file.hpp"
#include "simulation/analysis/stall.hpp"
#include "tools/bandwidth/output.hpp"
#include "tools/bandwidth/request.hpp"
#include "tools/command.hpp"
#include "tools/output_files.hpp"
#include "tools/report/report.hpp"

namespace astra {
namespace {

Report answer_bandwidth(const Arguments& arguments, Warnings warnings) {
  bandwidth::Study study = bandwidth::load_study(bandwidth::read_request(arguments));
  for (const Settings& source : study.sources) check_outputs(arguments, input_files(source));
  warnings.add(study.warnings);
  std::vector<bandwidth::Allocation> allocations =
      bandwidth::allocate(study, arguments.progress, warnings);
  if (const auto path = arguments.find("output")) {
    write_file(*path, bandwidth::cluster_file_of(study, allocations));
  }
  Report report{.data = bandwidth::json_of(study, allocations),
                .summary = bandwidth::summary_of(study, allocations),
                .warnings = std::move(warnings)};
  report.draw = [study = kept(std::move(study)), allocations = kept(std::move(allocations))](
                    const OnProgress&) { return bandwidth::page_of(*study, *allocations); };
  return report;
}

/// A text workload may stall at any split, and all splits must be timed in one order.
Report run_optimize_bandwidth(const Arguments& arguments) {
  try {
    return answer_bandwidth(arguments, {});
  } catch (const OrderError&) {
    Arguments ordered = arguments;
    ordered.settings.push_back({"set", "in_program_order=true"});
    Warnings warnings;
    warnings.add(WarningCode::assumed, std::string{kProgramOrderWarning});
    return answer_bandwidth(ordered, std::move(warnings));
  }
}

}  // namespace

Command optimize_bandwidth_command() {
  return {
      .name = "optimize bandwidth",
      .summary = "Splits each NPU's bandwidth among the network's dimensions, with proof",
      .example = "optimize bandwidth --workload examples/mlp.txt --cluster examples/cluster.yml",
      .flags =
          {
              {"workload", "FILE|MODEL", "Any that simulate takes, or one of LIBRA's",
               CommandFlag::Role::repeatable},
              {"communicator", "FILE", "LIBRA's group sizes; one for each of its workloads",
               CommandFlag::Role::repeatable},
              {"weight", "W", "Multiplies a workload's time; one for each workload (default: 1)",
               CommandFlag::Role::repeatable},
              {"network", "FILE",
               "Instead of a cluster: LIBRA's network file, or any that simulate takes"},
              {"cost-model", "FILE", "LIBRA's prices, in place of the cluster's own"},
              {"objective", "NAME", "perf for the least time, or perf-per-cost (default: perf)"},
              {"loop", "NAME|EXPRESSION",
               "no_overlap, overlap, or sums and maxima of the step's parts (default: no_overlap)"},
              {"constraint", "TEXT",
               "A linear limit on B1, B2, ... in GB/s, on total or on cost, such as \"B1 + B2 <= "
               "500\". With none, a cluster keeps its total",
               CommandFlag::Role::repeatable},
              {"budget", "LIST",
               "An NPU's total, such as 500GB/s, or the most to spend, such as 2e6USD. Several "
               "give a curve: 200GB/s,400GB/s or 100GB/s..1TB/s:100GB/s"},
              {"effort", "LEVEL",
               "fast solves the formula; normal and high also refine by simulation (default: fast "
               "with a communicator, else normal)"},
              {"output", "FILE", "Writes the result as a cluster file", CommandFlag::Role::output},
              kReportFlag,
              kJsonFlag,
          },
      .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::cluster, Topic::collectives,
                 Topic::simulation},
      .run = run_optimize_bandwidth,
      .main_table = "curve",
      .accuracy =
          "The proof holds for the formula, which is simpler than the simulation. No split was "
          "measured on hardware, and costs follow the prices that were given.",
  };
}

}  // namespace astra
