#include <algorithm>

#include <fmt/core.h>

#include "tools/command.hpp"
#include "tools/report/report.hpp"
#include "tools/sweep/modes.hpp"
#include "tools/sweep/report.hpp"
#include "tools/sweep/request.hpp"
#include "tools/sweep/results.hpp"
#include "tools/sweep/summary.hpp"

namespace astra {
namespace {

void check_sweep_flags(const Arguments& arguments) {
  if (!arguments.has("output")) {
    throw UsageError{"no table is named", "add --output sweep.csv"};
  }
  for (const auto& [flag, other] : {std::pair{"merge", "vary"},
                                    {"merge", "study"},
                                    {"merge", "part"},
                                    {"merge", "slurm"},
                                    {"slurm", "part"}}) {
    if (!arguments.has(flag) || !arguments.has(other)) continue;
    throw UsageError{fmt::format("--{} cannot go with --{}", other, flag), "leave one of them out"};
  }
  for (const char* flag : {"parts", "sbatch"}) {
    if (!arguments.has(flag) || arguments.has("slurm")) continue;
    throw UsageError{fmt::format("--{} needs --slurm", flag),
                     "add --slurm; to run one share here, use --part I/N"};
  }
}

/// The columns are known only now, and the table has been saved.
void check_sweep_goal(const Arguments& arguments, const sweep::Digest& digest) {
  const std::string_view flag = digest.goal.highest ? "maximize" : "minimize";
  const std::vector<std::string>& results = digest.layout.results;
  if (!arguments.has(flag) || digest.succeeded == digest.unfit || !digest.best.empty()) return;
  const std::string_view nearest =
      near_miss(digest.goal.column, std::vector<std::string_view>{results.begin(), results.end()});
  Field{digest.goal.column, fmt::format("--{}", flag)}.refuse(
      "is no column of numbers among the results",
      nearest.empty() || nearest == digest.goal.column
          ? "the table is saved: name one of its columns after status"
          : fmt::format("the table is saved; did you mean {}?", nearest));
}

/// A default batch grows with the cluster, and the step times of different batches do not compare.
/// So unless the user has chosen the goal or varied the batch, such points go by their throughput.
sweep::Digest rank_points(const Arguments& arguments, const std::string& table,
                          const sweep::Goal& goal, Warnings& warnings) {
  constexpr std::string_view kThroughput = "tokens_per_second";
  sweep::Digest digest = sweep::digest_table(table, goal);
  const auto is_batch = [](const std::string& name) {
    return same_name(name, "global_batch") || same_name(name, "plan.global_batch");
  };
  if (!digest.batches_differ || goal.column != sweep::kTimeColumn ||
      std::ranges::any_of(digest.layout.heading.varied, is_batch)) {
    return digest;
  }
  const bool is_free = !arguments.has("minimize") && !arguments.has("maximize") &&
                       std::ranges::count(digest.layout.results, kThroughput) > 0;
  warnings.add(WarningCode::suspect,
               fmt::format("the points train different batches, so their step times do not "
                           "compare{}; --global-batch "
                           "gives them all one",
                           is_free ? ", and they are ranked by tokens_per_second" : ""));
  return is_free ? sweep::digest_table(table, {std::string{kThroughput}, true}) : digest;
}

std::string sweep_failure(const sweep::Outcome& outcome) {
  if (!outcome.missing.empty()) {
    return fmt::format(
        "{} still lacks these points: {}\n  hint: merge the other parts into it, or run the sweep "
        "again with this --output",
        outcome.table, outcome.missing);
  }
  if (outcome.digest.succeeded > 0 || outcome.digest.rows == 0) return {};
  return fmt::format(
      "no point succeeded\n  hint: {} has each point's reason; after mending the "
      "command, add --force to replace it",
      outcome.table);
}

Report run_sweep(const Arguments& arguments) {
  check_sweep_flags(arguments);
  const std::string table = arguments.find("output").value_or("");
  const sweep::Goal goal = sweep::goal_of(arguments);
  Report report;
  sweep::Outcome outcome = arguments.has("merge")
                               ? sweep::merge_parts(arguments, table)
                               : sweep::run_study(arguments, table, report.warnings);
  outcome.digest = rank_points(arguments, table, goal, report.warnings);
  report.is_pending = outcome.submission.has_value();
  if (!report.is_pending) {
    check_sweep_goal(arguments, outcome.digest);
    outcome.report = arguments.find("report").value_or("");
    sweep::add_point_warnings(outcome.digest, report.warnings);
    report.failure = sweep_failure(outcome);
    report.draw = [table, digest = outcome.digest,
                   has_goal = arguments.has("minimize") || arguments.has("maximize")](
                      const OnProgress&) { return sweep::table_page(table, digest, has_goal); };
  }
  report.data = sweep::outcome_json(outcome);
  report.summary = sweep::outcome_summary(outcome);
  return report;
}

}  // namespace

Command sweep_command() {
  return {
      .name = "sweep",
      .operand = "[COMMAND]",
      .summary = "Runs a command, by default simulate, on every combination of some of its flags",
      .example =
          "sweep collective all-reduce --cluster dgx-h100 --vary npus=16,64 --vary "
          "size=1MiB..1GiB:x4 --output sizes.csv",
      .flags = {{"vary", "NAME=A,B,...",
                 "A flag of the command or a --set key, and its values. 1..8, 1us..5us:1us and "
                 "64..4096:x2 are ranges. The command's other flags hold for every point",
                 CommandFlag::Role::repeatable},
                {"study", "FILE", "The command, its flags and what varies, as YAML"},
                {"output", "FILE.csv",
                 "The table, with a row for each point. If it exists, only what it lacks is run",
                 CommandFlag::Role::output},
                {"force", "",
                 "Replaces a table that is of another study, other inputs or another build"},
                kReportFlag,
                {"minimize", "COLUMN",
                 "Ranks and draws the points by this result (default: time_ns)"},
                {"maximize", "COLUMN", "The same where more is better, such as mfu"},
                {"part", "I/N", "Runs only share I of N, counted from 1"},
                {"merge", "FILE", "Joins the tables of parts, or those in a folder",
                 CommandFlag::Role::repeatable},
                {"slurm", "",
                 "Submits the parts that are missing as a job array, and a job to merge them"},
                {"parts", "N",
                 "The parts for --slurm (default: 64, or as many as one job array may have)"},
                {"sbatch", "OPTION", "An option for sbatch, such as partition=short",
                 CommandFlag::Role::repeatable},
                kThreadsFlag,
                kJsonFlag},
      .run = run_sweep,
      .main_table = "best_points",
      .accuracy =
          "Each point is as accurate as its command run alone. For a model, the table's accuracy "
          "columns give the error of such steps against measured runs.",
      .needs_output = true,
      .passes_on = true,
  };
}

}  // namespace astra
