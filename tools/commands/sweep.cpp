#include "search/sweep/modes.hpp"
#include "tools/command.hpp"
#include "tools/search_flags.hpp"
#include "tools/sweep/report.hpp"
#include "tools/sweep/subject.hpp"

namespace astra::tools {
namespace {

Report run_sweep(const search::sweep::Request& request, const simulation::Arguments& arguments) {
  search::sweep::check_request(request);
  Warnings warnings;
  search::sweep::Outcome outcome =
      request.merge.empty() ? search::sweep::run_study(
                                  request, arguments,
                                  sweep::subject_of(request, arguments, sweep_command()), warnings)
                            : search::sweep::merge_parts(request, arguments, warnings);
  return sweep::sweep_report(kept(std::move(outcome)), warnings, arguments.report());
}

}  // namespace

Command sweep_command() {
  using R = search::sweep::Request;
  return make_command(
      {.name = "sweep",
       .operand = "[COMMAND]",
       .summary = "Runs a command, by default simulate, on every combination of some of its flags",
       .example = "sweep collective all-reduce --cluster dgx-h100 --vary npus=16,64 --vary "
                  "size=1MiB..1GiB:x4 --output sizes.csv",
       .main_table = "best_points",
       .accuracy =
           "Each point is as accurate as its command run alone. For a model, the table's accuracy "
           "columns give the error of such steps against measured runs.",
       .needs_output = true,
       .passes_on = true},
      run_sweep,
      {
          {flag("vary", "NAME=A,B,...",
                "A flag of the command or a --set key, and its values. 1..8, 1us..5us:1us and "
                "64..4096:x2 are ranges. The command's other flags hold for every point"),
           &R::vary, codec::text},
          {flag("study", "FILE", "A YAML file with the command, its flags and what varies"),
           [](R& request, const Value& file, Reading&) { request.studies.push_back(file.text); }},
          {output_flag("output", "FILE.csv",
                       "The table, with a row for each point. If it exists, only what it lacks is "
                       "run"),
           &R::table, flag_codec::kFile},
          {flag("force", "",
                "Replaces a table that is of another study, other inputs or another build"),
           &R::force, codec::boolean},
          {flag("minimize", "COLUMN",
                "Ranks and draws the points by this result (default: time_ns)"),
           &R::minimize, codec::text},
          {flag("maximize", "COLUMN",
                "Ranks them by a result of which more is better, such as mfu"),
           &R::maximize, codec::text},
          {flag("part", "I/N", "Runs only share I of N, counted from 1"), &R::part,
           flag_codec::kParsedBy<parse_part>},
          {flag("merge", "FILE", "Joins the tables of parts, or those in a folder"), &R::merge,
           flag_codec::kFile},
          {flag("slurm", "",
                "Submits the parts that are missing as a job array, and a job to merge them"),
           &R::slurm, codec::boolean},
          {parts_flag(), &R::parts, codec::kCount<10'000>},
          {sbatch_flag(), &R::sbatch, codec::text},
          {threads_flag(), &R::threads, flag_codec::kThreads},
      });
}

}  // namespace astra::tools
