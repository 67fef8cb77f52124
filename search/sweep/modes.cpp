#include "search/sweep/modes.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <malloc.h>

#include "astra_core/text.hpp"
#include "search/sweep/build_id.hpp"
#include "search/sweep/inputs.hpp"
#include "search/sweep/merge.hpp"
#include "search/sweep/points.hpp"
#include "search/sweep/submit.hpp"
#include "simulation/settings/output_files.hpp"

namespace astra::search::sweep {

using simulation::Arguments;
using simulation::UsageError;

namespace {

/// Makes glibc keep freed memory. Each point frees what the next one needs, and returning that to
/// the system would cost a tenth of the time in page faults, for which all threads share a lock.
void keep_freed_memory() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs yet.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

/// The tables to merge. A folder means all the tables in it. Bare words count too, since a shell's
/// pattern leaves all files but the first without a flag.
std::vector<std::string> tables_to_merge(const Request& request, const Arguments& arguments) {
  std::vector<std::string> named = request.merge;
  for (const std::string& word : arguments.passed_on) {
    if (word.starts_with('-')) {
      throw UsageError{fmt::format("{} cannot go with --merge", excerpt(word)),
                       "the parts say what the study is; give only --output and --report"};
    }
    named.push_back(word);
  }
  std::vector<std::string> paths;
  std::error_code absent;
  for (const std::string& path : named) {
    if (!std::filesystem::is_directory(path, absent)) {
      paths.push_back(path);
      continue;
    }
    std::ranges::copy_if(tables_in(path), std::back_inserter(paths), [&](const std::string& table) {
      return !std::filesystem::equivalent(table, *request.table, absent);
    });
  }
  return paths;
}

JobWords job_words(const Arguments& arguments) {
  const auto with_own = [&](std::vector<std::string> words,
                            std::initializer_list<std::string_view> flags) {
    words.insert(words.begin(), "sweep");
    for (const auto& [flag, text] : arguments.own) {
      if (std::ranges::count(flags, flag) > 0) words.push_back(fmt::format("--{}={}", flag, text));
    }
    return words;
  };
  return {.program = arguments.program,
          .part = with_own(arguments.passed_on, {"study", "vary", "threads"}),
          .merge = with_own({}, {"output", "report", "chart", "minimize", "maximize"})};
}

/// Refuses a --minimize or --maximize that names no column. The columns are known only after the
/// run, when the table has been saved.
void check_goal(const Digest& digest) {
  const std::string_view flag = digest.goal.highest ? "maximize" : "minimize";
  const std::vector<std::string>& results = digest.layout.results;
  if (!digest.goal.is_given || digest.succeeded == digest.unfit || !digest.best.empty()) return;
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
Digest rank_points(const Request& request, Warnings& warnings) {
  constexpr std::string_view kThroughput = "tokens_per_second";
  const std::string& table = *request.table;
  const Goal goal{
      .column = request.maximize.value_or(request.minimize.value_or(std::string{kTimeColumn})),
      .highest = request.maximize.has_value(),
      .is_given = request.minimize || request.maximize};
  Digest digest = digest_table(table, goal);
  const auto is_batch = [](const std::string& name) {
    return same_name(name, "global_batch") || same_name(name, "plan.global_batch");
  };
  if (!digest.batches_differ || goal.column != kTimeColumn ||
      std::ranges::any_of(digest.layout.heading.varied, is_batch)) {
    return digest;
  }
  const bool is_free = !goal.is_given && std::ranges::count(digest.layout.results, kThroughput) > 0;
  warnings.add(WarningCode::suspect,
               fmt::format("the points train different batches, so their step times do not "
                           "compare{}; --global-batch "
                           "gives them all one",
                           is_free ? ", and they are ranked by tokens_per_second" : ""));
  return is_free ? digest_table(table, {.column = std::string{kThroughput}, .highest = true})
                 : digest;
}

}  // namespace

void check_request(const Request& request) {
  const auto refuse_both = [](bool are_given, const char* flag, const char* other) {
    if (!are_given) return;
    throw UsageError{fmt::format("--{} cannot go with --{}", flag, other), "leave one of them out"};
  };
  if (!request.table) throw UsageError{"no table is named", "add --output sweep.csv"};
  const bool merges = !request.merge.empty();
  refuse_both(merges && !request.vary.empty(), "vary", "merge");
  refuse_both(merges && !request.studies.empty(), "study", "merge");
  refuse_both(merges && request.part, "part", "merge");
  refuse_both(merges && request.slurm, "slurm", "merge");
  refuse_both(request.slurm && request.part, "part", "slurm");
  refuse_both(request.minimize && request.maximize, "minimize", "maximize");
  if (request.studies.size() > 1)
    throw UsageError{"--study is given twice", "a sweep runs one study"};
  if (!request.slurm && (request.parts || !request.sbatch.empty())) {
    throw UsageError{fmt::format("--{} needs --slurm", request.parts ? "parts" : "sbatch"),
                     "add --slurm; to run one share here, use --part I/N"};
  }
}

Outcome run_study(const Request& request, const Arguments& arguments, const Subject& subject,
                  Warnings& warnings) {
  const std::string& output = *request.table;
  const Study& study = subject.study;
  const Part part = request.part.value_or(Part{});
  const unsigned threads = request.threads.value_or(available_threads());
  PointRunner runner{subject, threads, warnings};

  std::vector<std::string> inputs = runner.inputs();
  Outcome outcome{.table = output,
                  .heading = {.varied = study.columns(),
                              .points = study.points(),
                              .study = fingerprint(study, inputs, build_id(), threads)},
                  .part = request.part ? fmt::format("{}/{}", part.index + 1, part.count) : "",
                  .expected = part.size(study.points())};
  inputs.insert(inputs.end(), request.studies.begin(), request.studies.end());
  simulation::check_outputs(arguments, inputs);
  if (request.slurm) {
    outcome.submission = submit_missing(request, job_words(arguments), outcome.heading);
    outcome.digest = rank_points(request, warnings);
    if (!outcome.submission) check_goal(outcome.digest);
    return outcome;
  }

  std::error_code ignored;
  const bool is_new = !std::filesystem::exists(std::filesystem::symlink_status(output, ignored));
  Table table{output, outcome.heading, request.force};
  keep_freed_memory();
  // With fewer points than threads, a search can use the rest.
  const auto each = static_cast<unsigned>(
      std::max<std::uint64_t>(threads / std::max<std::uint64_t>(count_undone(table, part), 1), 1));
  const RunTally tally = run_points(
      study, part, table,
      [&](std::uint64_t point) { return runner.run(point, each, arguments.stop); }, threads,
      arguments.progress);
  table.finish();
  if (tally.misuse) {
    // The command line is wrong, and the corrected one should find no table in its way.
    if (is_new) std::filesystem::remove(output, ignored);
    std::rethrow_exception(tally.misuse);
  }
  outcome.run = tally.run;
  outcome.kept = tally.kept;
  outcome.digest = rank_points(request, warnings);
  check_goal(outcome.digest);
  return outcome;
}

Outcome merge_parts(const Request& request, const Arguments& arguments, Warnings& warnings) {
  const std::string& output = *request.table;
  const std::vector<std::string> parts = tables_to_merge(request, arguments);
  simulation::check_outputs(arguments, parts);
  Table table{output, common_heading(parts), request.force};
  for (std::size_t at = 0; at < parts.size(); ++at) {
    merge_into(table, parts[at]);
    arguments.progress("parts", at + 1, parts.size());
  }
  Outcome outcome{.table = output,
                  .heading = table.heading(),
                  .expected = table.heading().points,
                  .missing = missing_points(table)};
  table.finish();
  outcome.digest = rank_points(request, warnings);
  check_goal(outcome.digest);
  return outcome;
}

std::string failure_of(const Outcome& outcome) {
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

}  // namespace astra::search::sweep
