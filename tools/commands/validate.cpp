#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "astra_core/io/file.hpp"
#include "tools/command.hpp"
#include "tools/output_files.hpp"
#include "tools/report/report.hpp"
#include "tools/validate/output.hpp"

namespace astra {
namespace {

std::vector<Suite> chosen_suites(const std::string& name) {
  std::vector<Suite> suites = all_suites();
  if (name.empty()) return suites;
  std::vector<std::string_view> names(suites.size());
  std::ranges::transform(suites, names.begin(), &Suite::name);
  return {suites[choose_name({name, "suite"}, names)]};
}

std::vector<std::string> measured_files(const Arguments& arguments) {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const auto& file :
       std::filesystem::directory_iterator{arguments.find("measurements").value_or(""), ignored}) {
    if (file.path().extension() == ".csv") files.push_back(file.path());
  }
  return files;
}

std::string missed_limits(std::span<const Comparison> comparisons) {
  std::vector<std::string> missed;
  for (const Comparison& comparison : comparisons) {
    for (const Score& total : comparison.totals) {
      if (!total.holds()) missed.push_back(fmt::format("{}: {}", comparison.title, total.name));
    }
  }
  if (missed.empty()) return "";
  return fmt::format(
      "the mean error passes its limit for {}\n  hint: \"astra calibrate\" fits a "
      "cluster to your own measurements",
      fmt::join(missed, "; "));
}

Report run_comparisons(const Arguments& arguments, SuiteRun& run) {
  if (arguments.has("output")) {
    throw UsageError{"--output is for the constants of --refit", "add --refit, or use --report"};
  }
  check_outputs(arguments, measured_files(arguments));
  std::vector<Comparison> comparisons;
  for (const Suite& suite : chosen_suites(arguments.operand)) {
    for (Comparison& comparison : suite.compare(run)) {
      if (!comparison.sets.empty()) comparisons.push_back(std::move(comparison));
    }
  }
  if (comparisons.empty()) {
    throw InputError{{arguments.find("measurements").value_or("")},
                     "has no table with rows to score",
                     "name the tables as astra's own are, such as collectives.csv beside "
                     "systems.csv, or modern-runs.csv"};
  }
  return {.data = validate::json(comparisons),
          .summary = validate::summary(comparisons),
          .warnings = run.warnings,
          .draw = [comparisons](const OnProgress&) { return validate::page(comparisons); },
          .failure = missed_limits(comparisons)};
}

Report run_refit(const Arguments& arguments, SuiteRun& run) {
  if (arguments.has("report")) {
    throw UsageError{"--refit draws no report", "build with its constants, and then validate"};
  }
  const Suite suite = chosen_suites(arguments.operand).front();
  if (arguments.operand.empty() || suite.refit == nullptr) {
    throw UsageError{"--refit needs one suite that has constants",
                     "for example: astra validate collectives --refit"};
  }
  const auto tree = arguments.find("output");
  std::error_code ignored;
  if (tree && !std::filesystem::is_directory(*tree + "/validation/tables", ignored)) {
    throw InputError{{*tree},
                     "is not the top of astra's source tree",
                     "give that folder, or leave --output out to have the files printed"};
  }
  const Refit refit = suite.refit(run);
  if (tree) {
    for (const auto& [path, text] : refit.files) write_file(*tree + '/' + path, text);
  }
  return {.data = validate::json(refit),
          .summary = validate::summary(refit, tree.has_value()),
          .warnings = run.warnings};
}

Report run_validate(const Arguments& arguments) {
  SuiteRun run{.threads = threads_of(arguments), .progress = arguments.progress};
  if (const auto folder = arguments.find("measurements")) run.measurements = Measurements{*folder};
  return (arguments.has("refit") ? run_refit : run_comparisons)(arguments, run);
}

}  // namespace

Command validate_command() {
  return {
      .name = "validate",
      .operand = "[SUITE]",
      .summary = "Scores predictions against measurements: of tpu, collectives, runs or storage",
      .example = "validate tpu --report tpu.html",
      .flags = {{"measurements", "DIR", "Scores the tables in this folder, not the built-in ones"},
                kReportFlag,
                {"refit", "",
                 "Fits a suite's shipped constants again, and gives the error with each "
                 "measurement left out"},
                {"output", "DIR", "With --refit: the source tree to write the constants into",
                 CommandFlag::Role::output},
                kThreadsFlag,
                kJsonFlag},
      .run = run_validate,
      .accuracy =
          "Where the shipped constants were fitted to these measurements, the errors are those of "
          "a fit; --refit gives them with each measurement left out.",
  };
}

}  // namespace astra
