#include <utility>

#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"
#include "search/bandwidth/problem/quantity.hpp"
#include "search/cluster/request.hpp"
#include "search/sweep/names.hpp"
#include "tools/cluster/report.hpp"
#include "tools/command.hpp"
#include "tools/search_flags.hpp"
#include "tools/sweep/subject.hpp"
#include "validation/calibration.hpp"

namespace astra::tools {

using simulation::Arguments;
using simulation::Option;

namespace {

double parse_budget(const Field& field) {
  const std::string_view text = trim_space(field.text);
  if (text.starts_with('$')) return parse_number({text.substr(1), field.name, field.where});
  if (search::bandwidth::unit_in(text) != search::bandwidth::Quantity::Unit::dollars) {
    field.refuse("is not a sum of dollars", "write 500000000USD or 5e8USD");
  }
  return search::bandwidth::parse_quantity(field).value;
}

const Section<search::design::Request>& cluster_flags() {
  using R = search::design::Request;
  static const Section<R> flags{
      {flag("workload", "MODEL", "A model to train. Several are served by one design"),
       &R::workloads, flag_codec::kFile},
      {flag("weight", "W", "Multiplies a workload's time; one for each workload (default: 1)"),
       &R::weights, codec::kNumber<parse_weight>},
      {flag("vary", "NAME=A,B,...",
            "A key and the values that it may take, as in sweep. With none, a space around the "
            "cluster is searched"),
       &R::vary, codec::text},
      {flag("free", "DIMENSION", "A dimension whose bandwidth may take any value"), &R::free,
       codec::text},
      {flag("study", "FILE", "The flags and the choices, as a sweep's study file has them"),
       [](R& request, const Value& file, Reading&) { request.studies = {file.text}; }},
      {flag("budget", "COST", "The most to spend, such as 500000000USD"), &R::budget,
       codec::kNumber<parse_budget>},
      {flag("power", "POWER", "The most power to draw at full load, without cooling, such as 30MW"),
       &R::power, codec::kNumber<parse_power>},
      {flag("objective", "NAME",
            "What makes a design the best: step-time, time-to-train, perf-per-cost or "
            "perf-per-watt"),
       &R::objective, codec::kChoice<search::design::kObjectives>},
      {flag("top", "N", "How many designs to give: the winner and its rivals"), &R::top,
       codec::kCount<100>},
      {memory_reserve_flag(), &R::memory_reserve, codec::share},
      {work_limit_flag(), &R::work_limit, codec::kNumber<parse_work_limit>},
      {output_flag("output", "FILE", "Writes the winner as a cluster file"), &R::output,
       flag_codec::kFile},
      {output_flag(
           "table", "FILE.csv",
           "Keeps what is known of each design. If the file exists, the search goes on from there"),
       &R::table, flag_codec::kFile},
      {flag("force", "",
            "Replaces a table that is of another space, other inputs or another build"),
       &R::force, codec::boolean},
      {flag("part", "I/N", "Searches only share I of N, counted from 1"), &R::part,
       flag_codec::kParsedBy<parse_part>},
      {flag("merge", "FILE", "Takes up the tables of parts, or those in a folder"), &R::merge,
       flag_codec::kFile},
      {flag("slurm", "", "Submits the parts as a job array, and a job that ends the search"),
       &R::slurm, codec::boolean},
      {parts_flag(), &R::parts, codec::kCount<10'000>},
      {sbatch_flag(), &R::sbatch, codec::text},
  };
  return flags;
}

/// Moves the study's values for the command's own flags into `arguments`. A flag that the command
/// line gives wins.
void take_own_flags(search::sweep::Study& study, const simulation::CommandForm& command,
                    Arguments& arguments) {
  const std::vector<Option> given = arguments.own;
  std::erase_if(study.fixed, [&](const search::sweep::Given& fixed) {
    const search::sweep::Parameter parameter = search::sweep::parameter_of(command, fixed);
    if (parameter.kind != search::sweep::Parameter::Kind::own_flag) return false;
    if (parameter.writes) {
      throw InputError{fixed.where, fmt::format("{} names a file to write", excerpt(fixed.name)),
                       fmt::format("give --{} on the command line", parameter.name)};
    }
    if (!simulation::gives_any(given, {parameter.name})) parameter.pass(command, fixed, arguments);
    return true;
  });
}

Report run_optimize_cluster(const search::design::Request& given, const Arguments& arguments) {
  const Command command = optimize_cluster_command();
  search::sweep::Study space =
      given.studies.empty() ? search::sweep::Study{} : search::sweep::read_study(given.studies[0]);
  Arguments with_study = arguments;
  take_own_flags(space, command, with_study);
  search::design::Request request = read_request(cluster_flags(), with_study);

  std::vector<Option> settings = arguments.settings;
  if (const auto threads = simulation::last_given(settings, "threads")) {
    request.threads = flag_codec::kThreads.parse(scalar_of({*threads, "--threads"}));
    std::erase_if(settings, [](const Option& option) { return option.flag == "threads"; });
  }
  sweep::add_fixed(command, settings, space);
  sweep::add_varied(request.vary, space);

  const auto outcome =
      kept(search::design::run_request(request, std::move(space), command, arguments));
  if (request.output && outcome->answer) {
    write_file(*request.output,
               "# Written by astra optimize cluster.\n" +
                   validation::cluster_file(outcome->answer->winner.design->cluster()));
  }
  return design::design_report(request, outcome);
}

}  // namespace

Command optimize_cluster_command() {
  return make_command(
      {.name = "optimize cluster",
       .summary = "Finds the best cluster for a budget and a power, and how to train on it",
       .example = "optimize cluster --workload llama3-8b --cluster examples/lab.yml --tp 8 --pp 1 "
                  "--global-batch 4 --vary npus=16,32 --free ethernet --budget 500000USD",
       .topics = {Topic::workload, Topic::plan, Topic::run, Topic::forecast, Topic::cluster,
                  Topic::collectives, Topic::simulation},
       .main_table = "front",
       .accuracy =
           "Each time is a simulated step, and costs follow the prices that were given. "
           "Designs that are closer than the prediction interval may rank otherwise on hardware."},
      run_optimize_cluster, cluster_flags());
}

}  // namespace astra::tools
