// Beside the table, TABLE.parts/ holds the parts' tables, two scripts, the jobs' ids and their
// logs.

#include "search/sweep/submit.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include <fmt/format.h>

#include "astra_core/io/file.hpp"
#include "astra_core/shell.hpp"
#include "search/sweep/merge.hpp"
#include "search/sweep/run.hpp"
#include "search/sweep/slurm.hpp"

namespace astra::search::sweep {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::uint64_t kUsualParts = 64;

std::string part_path(const fs::path& folder, Part part) {
  return folder / fmt::format("part-{}-of-{}.csv", part.index + 1, part.count);
}

void refuse_if_queued(const fs::path& folder) {
  std::ifstream file{folder / "jobs"};
  std::vector<SlurmJob> jobs;
  for (std::string line; file >> line;) {
    if (const std::optional<SlurmJob> job = SlurmJob::parse(line)) jobs.push_back(*job);
  }
  Words queued;
  for (const SlurmJob& job : jobs_in_queue(jobs)) queued.push_back(job.id);
  if (queued.empty()) return;
  const std::string& cluster = jobs.front().cluster;
  throw InputError{
      {folder},
      fmt::format("Slurm still has jobs of this sweep: {}", fmt::join(queued, ", ")),
      fmt::format("wait until they end, or run \"scancel {}{}\"",
                  cluster.empty() ? "" : "--clusters=" + cluster + ' ', fmt::join(queued, " "))};
}

void gather_parts(const fs::path& folder, Table& table, bool force, bool rows_change) {
  for (const std::string& path : tables_in(folder)) {
    try {
      merge_into(table, path, rows_change);
    } catch (const TableError&) {
      std::error_code kept;
      if (!force || !fs::path{path}.filename().string().starts_with("part-") ||
          !fs::remove(path, kept)) {
        throw;
      }
    }
  }
}

/// Copies a part's finished rows into its own table, so that its task skips them wherever they were
/// run.
void seed_part(const Table& table, const std::string& path, Part part) {
  Table own{path, table.heading(), false};
  for (std::uint64_t nth = 0; nth < part.size(table.heading().points); ++nth) {
    const std::uint64_t point = part.point(nth);
    if (own.is_done(point)) continue;
    if (const std::optional<Row> row = table.row(point)) own.add(*row);
  }
}

/// A command line for a script. Slurm runs a copy of the script elsewhere, so the program has its
/// full path.
std::string line_of(const JobWords& words, const Words& rest) {
  Words line = words.program;
  if (line.empty()) line.push_back(fs::read_symlink("/proc/self/exe"));
  line.insert(line.end(), rest.begin(), rest.end());
  return shell_line(line);
}

std::string write_script(const fs::path& path, std::string_view lines) {
  write_file(path, fmt::format("#!/bin/sh\ncd {} || exit\n{}\n",
                               shell_line(Words{fs::current_path()}), lines));
  return path;
}

std::string write_part_script(const Request& request, const JobWords& words, const fs::path& folder,
                              std::uint64_t parts) {
  return write_script(
      folder / "part.sh",
      fmt::format("part=$(($1 + SLURM_ARRAY_TASK_ID + 1))\n"
                  "exec {0}{1} \\\n  --part \"$part/{2}\" {3} {4}\"/part-$part-of-{2}.csv\"",
                  line_of(words, words.part),
                  request.threads ? "" : R"( --threads "${SLURM_CPUS_ON_NODE:-1}")", parts,
                  words.table_flag, shell_line(Words{folder})));
}

void submit_jobs(const Request& request, const JobWords& words, const Words& users,
                 std::span<const TaskArray> arrays, Submission& submission) {
  const fs::path folder = fs::absolute(submission.folder);
  std::string ids;
  std::string cluster;
  // The user's options win over our `defaults`, but not over the `rest`.
  const auto submit = [&](Words defaults, const Words& rest) {
    defaults.push_back("--chdir=" + folder.string());
    defaults.insert(defaults.end(), users.begin(), users.end());
    // Of several clusters sbatch picks one each time, but a job can wait only for those of its own.
    if (!cluster.empty()) defaults.push_back("--clusters=" + cluster);
    defaults.insert(defaults.end(), rest.begin(), rest.end());
    const SlurmJob job = sbatch(std::move(defaults));
    cluster = job.cluster;
    write_file(folder / "jobs", ids += job.text() + '\n');
    return job.id;
  };
  const std::string part_script = write_part_script(request, words, folder, submission.parts);
  const std::string merge_script = write_script(
      folder / "merge.sh",
      fmt::format("exec {} --merge {}", line_of(words, words.merge), shell_word(folder.string())));
  Words defaults{"--job-name=astra-sweep", "--output=part-%A_%a.log"};
  Words merge_defaults{"--job-name=astra-merge", "--output=merge-%j.log"};
  if (request.threads) {
    defaults.push_back(fmt::format("--cpus-per-task={}", *request.threads));
    if (words.merge_goes_on) merge_defaults.push_back(defaults.back());
  }
  for (const auto& [offset, indices] : arrays) {
    submission.arrays.push_back(
        submit(defaults, {"--array=" + indices, part_script, std::to_string(offset)}));
  }
  // The merge runs however the tasks end. With afterok, one cancelled task would keep it waiting
  // for ever.
  submission.merge = submit(
      merge_defaults,
      {fmt::format("--dependency=afterany:{}", fmt::join(submission.arrays, ":")), merge_script});
}

}  // namespace

std::optional<Submission> submit_missing(const Request& request, const JobWords& words,
                                         const Heading& heading) {
  const std::string& output = *request.table;
  Words users;
  for (const std::string& text : request.sbatch) {
    std::ranges::move(sbatch_words(text), std::back_inserter(users));
  }
  const std::uint64_t max_size = max_array_size(users);
  Submission submission{
      .parts = std::min<std::uint64_t>(request.parts.value_or(std::min(kUsualParts, max_size)),
                                       heading.points),
      .folder = output + ".parts"};
  refuse_if_queued(submission.folder);

  Table table{output, heading, request.force};
  gather_parts(submission.folder, table, request.force, words.merge_goes_on);
  std::vector<std::uint64_t> needed;
  for (Part part{.index = 0, .count = submission.parts}; part.index < part.count; ++part.index) {
    const std::uint64_t undone = count_undone(table, part);
    if (undone == 0) continue;
    if (std::error_code error; !fs::create_directory(submission.folder, error) && error) {
      throw InputError{
          {submission.folder}, "cannot be made: " + error.message(), "give --output another name"};
    }
    seed_part(table, part_path(submission.folder, part), part);
    needed.push_back(part.index);
    submission.points += undone;
  }
  table.finish();
  if (needed.empty()) return std::nullopt;
  submission.tasks = needed.size();
  submit_jobs(request, words, users, task_arrays(needed, max_size), submission);
  return submission;
}

}  // namespace astra::search::sweep
