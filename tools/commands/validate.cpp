#include <algorithm>
#include <filesystem>
#include <iterator>

#include <fmt/format.h>

#include "astra_core/io/file.hpp"
#include "tools/command.hpp"
#include "tools/report/report.hpp"
#include "tools/validate/report.hpp"

namespace astra::tools {

using simulation::Arguments;
using simulation::UsageError;
using validation::Agreement;
using validation::Comparison;
using validation::Suite;
using validation::SuiteRun;

namespace {

struct ValidateRequest {
  std::string suite;  ///< Empty for all the suites.
  std::optional<std::string> measurements;
  bool refit = false;
  bool check = false;
  std::optional<std::string> tree;
  std::optional<std::uint32_t> threads;
};

std::vector<Suite> chosen_suites(const std::string& name) {
  std::vector<Suite> suites = validation::all_suites();
  if (name.empty()) return suites;
  std::vector<std::string_view> names(suites.size());
  std::ranges::transform(suites, names.begin(), &Suite::name);
  return {suites[choose_name({name, "suite"}, names)]};
}

/// The tables that a sweep watches for changes. A folder that is missing fails each point later.
std::vector<std::string> validate_inputs(const simulation::Arguments& arguments) {
  const auto folder = simulation::last_given(arguments.own, "measurements");
  if (std::error_code absent; !folder || !std::filesystem::is_directory(*folder, absent)) return {};
  return validation::Measurements{*folder}.files();
}

std::string missed_limits(std::span<const Comparison> comparisons) {
  std::vector<std::string> missed;
  for (const Comparison& comparison : comparisons) {
    for (const validation::Score& total : comparison.totals) {
      if (!total.holds()) missed.push_back(fmt::format("{}: {}", comparison.title, total.name));
    }
  }
  if (missed.empty()) return "";
  return fmt::format(
      "the mean error passes its limit for {}\n  hint: \"astra calibrate\" fits a "
      "cluster to your own measurements",
      fmt::join(missed, "; "));
}

std::string missed_agreements(std::span<const Agreement> agreements) {
  std::vector<std::string> missed;
  for (const Agreement& agreement : agreements) {
    for (const validation::PeerFigure& figure : agreement.figures) {
      if (figure.holds()) continue;
      missed.push_back(fmt::format("{} on {} ({})", agreement.peer, figure.name, figure.figure));
    }
  }
  if (missed.empty()) return "";
  return fmt::format("astra differs by more than the limit from {}", fmt::join(missed, "; "));
}

Report run_comparisons(const ValidateRequest& request, const Arguments& arguments, SuiteRun& run) {
  if (request.tree) {
    throw UsageError{"--output is for the constants of --refit", "add --refit, or use --report"};
  }
  simulation::check_outputs(arguments, run.measurements.files());
  std::vector<Comparison> comparisons;
  std::vector<Agreement> agreements;
  for (const Suite& suite : chosen_suites(request.suite)) {
    if (suite.agree != nullptr) std::ranges::move(suite.agree(run), std::back_inserter(agreements));
    if (suite.compare == nullptr) continue;
    for (Comparison& comparison : suite.compare(run)) {
      if (!comparison.sets.empty()) comparisons.push_back(std::move(comparison));
    }
  }
  if (comparisons.empty() && agreements.empty()) {
    throw InputError{{request.measurements.value_or("")},
                     "has no table with rows to score",
                     "name the tables as astra's own are, such as collectives.csv beside "
                     "systems.csv, or runs.csv"};
  }
  Report report = validate::validation_report(comparisons, agreements);
  report.failure = missed_limits(comparisons);
  if (report.failure.empty()) report.failure = missed_agreements(agreements);
  return report;
}

Report run_refit(const ValidateRequest& request, const Arguments& arguments, SuiteRun& run) {
  if (arguments.report()) {
    throw UsageError{"--refit draws no report", "build with its constants, and then validate"};
  }
  const Suite suite = chosen_suites(request.suite).front();
  if (request.suite.empty() || suite.refit == nullptr) {
    throw UsageError{"--refit needs one suite that has constants",
                     "for example: astra validate collectives --refit"};
  }
  const auto& tree = request.tree;
  std::error_code ignored;
  if (tree && !std::filesystem::is_directory(*tree + "/validation/tables", ignored)) {
    throw InputError{{*tree},
                     "is not the top of astra's source tree",
                     "give that folder, or leave --output out to have the files printed"};
  }
  const validation::Refit refit = suite.refit(run);
  if (tree) {
    for (const auto& [path, text] : refit.files) write_file(*tree + '/' + path, text);
  }
  return validate::refit_report(refit, tree.has_value());
}

Report run_check(const ValidateRequest& request, const Arguments& arguments, SuiteRun& run) {
  const Suite suite = chosen_suites(request.suite).front();
  if (request.suite.empty() || suite.check == nullptr || request.refit || request.tree ||
      arguments.report()) {
    throw UsageError{"--check-fit is for the suite \"runs\", and writes nothing",
                     "run: astra validate runs --check-fit"};
  }
  const validation::Refit checked = suite.check(run);
  Report report = validate::refit_report(checked, false);
  if (checked.stale.empty()) {
    report.note("The shipped constants are those that the fit gives.");
  } else {
    report.failure = fmt::format(
        "the shipped constants are not those that the fit gives: {}\n  hint: \"astra validate runs "
        "--refit --output .\" renews them",
        checked.stale);
  }
  return report;
}

Report run_validate(const ValidateRequest& request, const Arguments& arguments) {
  SuiteRun run{.threads = request.threads.value_or(available_threads()),
               .progress = arguments.progress};
  if (request.measurements) run.measurements = validation::Measurements{*request.measurements};
  const auto work = request.refit ? run_refit : run_comparisons;
  Report report = (request.check ? run_check : work)(request, arguments, run);
  report.warnings = run.warnings;
  return report;
}

}  // namespace

Command validate_command() {
  using R = ValidateRequest;
  return make_command(
      {.name = "validate",
       .operand = "[SUITE]",
       .summary =
           "Checks astra against hardware (tpu, collectives, runs, storage) and simulators (peers)",
       .example = "validate tpu --report tpu.html",
       .accuracy =
           "Where the shipped constants were fitted to these measurements, the errors are those of "
           "a fit; --refit gives those of leave-one-out cross-validation.",
       .more_inputs = validate_inputs},
      run_validate,
      {
          {operand("suite"), &R::suite, codec::text},
          {flag("measurements", "DIR", "Scores the tables in this folder, not the built-in ones"),
           &R::measurements, flag_codec::kFile},
          {flag("refit", "",
                "Fits a suite's shipped constants again, and gives the errors of leave-one-out "
                "cross-validation, by curve or by source"),
           &R::refit, codec::boolean},
          {flag("check-fit", "", "Fails unless the shipped constants are those that a fit gives"),
           &R::check, codec::boolean},
          {output_flag("output", "DIR",
                       "With --refit: the source tree to write the constants into"),
           &R::tree, flag_codec::kFile},
          {threads_flag(), &R::threads, flag_codec::kThreads},
      });
}

}  // namespace astra::tools
