#include "tools/sweep/modes.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <malloc.h>

#include "astra_core/text.hpp"
#include "search/sweep/build_id.hpp"
#include "search/sweep/inputs.hpp"
#include "search/sweep/merge.hpp"
#include "tools/output_files.hpp"
#include "tools/sweep/points.hpp"
#include "tools/sweep/submit.hpp"

namespace astra::sweep {
namespace {

/// Each point frees what the next one needs. Handing that back to the system would cost a tenth of
/// the time in page faults, for which all threads share a lock.
void keep_freed_memory() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs yet.
  ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 256 << 20);
  // NOLINTEND(concurrency-mt-unsafe)
}

/// A folder stands for its tables. A shell's pattern leaves all files but the first without a flag.
std::vector<std::string> tables_to_merge(const Arguments& arguments, const std::string& output) {
  std::vector<std::string> named = arguments.all("merge");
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
      return !std::filesystem::equivalent(table, output, absent);
    });
  }
  return paths;
}

}  // namespace

Outcome run_study(const Arguments& arguments, const std::string& output, Warnings& warnings) {
  const Subject subject = subject_of(arguments);
  const Study& study = subject.study;
  const Part part = part_of(arguments);
  const unsigned threads = threads_of(arguments);
  PointRunner runner{subject, threads, warnings};

  std::vector<std::string> inputs = runner.inputs();
  Outcome outcome{
      .table = output,
      .heading = {study.columns(), study.points(), fingerprint(study, inputs, build_id(), threads)},
      .part = arguments.find("part").value_or(""),
      .expected = part.size(study.points())};
  if (const auto file = arguments.find("study")) inputs.push_back(*file);
  check_outputs(arguments, inputs);
  if (arguments.has("slurm")) {
    outcome.submission = submit_missing(arguments, output, outcome.heading);
    return outcome;
  }

  std::error_code ignored;
  const bool is_new = !std::filesystem::exists(std::filesystem::symlink_status(output, ignored));
  Table table{output, outcome.heading, arguments.has("force")};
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
    // It is the command line that is wrong, and the mended one should find no table in its way.
    if (is_new) std::filesystem::remove(output, ignored);
    std::rethrow_exception(tally.misuse);
  }
  outcome.run = tally.run;
  outcome.kept = tally.kept;
  return outcome;
}

Outcome merge_parts(const Arguments& arguments, const std::string& output) {
  const std::vector<std::string> parts = tables_to_merge(arguments, output);
  check_outputs(arguments, parts);
  Table table{output, common_heading(parts), arguments.has("force")};
  for (std::size_t at = 0; at < parts.size(); ++at) {
    merge_into(table, parts[at]);
    arguments.progress("parts", at + 1, parts.size());
  }
  Outcome outcome{.table = output,
                  .heading = table.heading(),
                  .expected = table.heading().points,
                  .missing = missing_points(table)};
  table.finish();
  return outcome;
}

}  // namespace astra::sweep
