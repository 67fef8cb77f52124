#include "search/sweep/slurm.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <sstream>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>
#include <sys/wait.h>

#include "astra_core/io/descriptor.hpp"
#include "astra_core/shell.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/resolve.hpp"

namespace astra::search::sweep {
namespace {

constexpr int kCommandNotFound = 127;
/// A user's own defaults for squeue would hide jobs of ours.
constexpr std::string_view kQueueFilters =
    "SQUEUE_ACCOUNT SQUEUE_LICENSES SQUEUE_LOCAL SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_QOS "
    "SQUEUE_STATES";

/// Runs one of Slurm's commands, and returns the lines that it prints on either stream.
std::vector<std::string> ask_slurm(std::span<const std::string> words) {
  const std::string& program = words.front();
  std::FILE* pipe = ::popen(
      fmt::format("unset {}; {} </dev/null 2>&1", kQueueFilters, shell_line(words)).c_str(), "re");
  if (pipe == nullptr) {
    throw InputError{{program}, "cannot be started: " + system_reason(), "try again"};
  }
  std::string said;
  std::array<char, 4096> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), pipe)) {
    said.append(block.data(), count);
  }
  const int status = ::pclose(pipe);
  if (WIFEXITED(status) && WEXITSTATUS(status) == kCommandNotFound) {
    throw InputError{{"--slurm"},
                     fmt::format("there is no {} on the PATH", program),
                     "run this where Slurm's commands are installed, or leave --slurm out"};
  }
  if (status != 0) {
    throw InputError{{},
                     fmt::format("{} failed: {}", program, trim_space(said)),
                     program == "sbatch" ? "check the options that --sbatch gives it"
                                         : "check that Slurm is up, as with sinfo"};
  }
  std::vector<std::string> lines;
  std::istringstream stream{said};
  for (std::string line; std::getline(stream, line);) lines.emplace_back(trim_space(line));
  return lines;
}

/// The clusters that sbatch may choose among. An empty name is the default cluster.
std::vector<std::string> clusters_named(std::span<const std::string> words) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
  const char* const usual = std::getenv("SBATCH_CLUSTERS");
  std::string list = usual == nullptr ? "" : usual;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::string name = word.substr(0, word.find('='));
    const bool is_long = name == "--clusters" || name == "--cluster";
    if (!is_long && !word.starts_with("-M")) continue;
    list = word.substr(is_long ? std::min(name.size() + 1, word.size()) : 2);
    if (list.empty() && at + 1 < words.size()) list = words[at + 1];
  }
  std::vector<std::string> names;
  boost::split(names, list == "all" ? std::string{} : list, boost::is_any_of(","));
  return names;
}

std::vector<std::string> on_cluster(std::vector<std::string> words, const std::string& cluster) {
  if (!cluster.empty()) words.insert(words.begin() + 1, "--clusters=" + cluster);
  return words;
}

/// The number after `key` and "=" in the output of scontrol, as a line or as an item of a list.
std::optional<std::int64_t> configured(std::span<const std::string> lines, std::string_view key) {
  for (const std::string& line : lines) {
    const std::size_t at = fold_case(line).find(fold_case(key));
    if (at == std::string::npos) continue;
    const std::string_view rest = std::string_view{line}.substr(line.find('=', at) + 1);
    return parse_integer({rest.substr(0, rest.find(',')), key, {"scontrol"}}, 0, INT32_MAX);
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> sbatch_words(const std::string& text) {
  std::vector<std::string> words{"--" + text};
  try {
    if (text.starts_with('-')) words = boost::program_options::split_unix(text);
  } catch (const std::runtime_error&) {
    throw simulation::UsageError{fmt::format("--sbatch {} has a stray backslash", excerpt(text)),
                                 "double it"};
  }
  for (const std::string& word : words) {
    const std::string_view name = std::string_view{word}.substr(0, word.find('='));
    if (name == "--array" || name.starts_with("-a") || name == "--wrap" || name == "--") {
      throw simulation::UsageError{fmt::format("--sbatch cannot pass on {}", excerpt(word)),
                                   "the sweep makes the array itself; --parts sets its size"};
    }
  }
  return words;
}

std::uint64_t max_array_size(std::span<const std::string> words) {
  std::int64_t most = INT32_MAX;
  for (const std::string& cluster : clusters_named(words)) {
    const auto lines = ask_slurm(on_cluster({"scontrol", "show", "config"}, cluster));
    // MaxArraySize bounds an index, and max_array_tasks the count of tasks.
    most = std::min({most, configured(lines, "MaxArraySize").value_or(0),
                     configured(lines, "max_array_tasks").value_or(most)});
  }
  if (most > 0) return static_cast<std::uint64_t>(most);
  throw InputError{{"--slurm"},
                   "this cluster allows no job arrays",
                   "submit a job for each --part, and join their tables with --merge"};
}

std::optional<SlurmJob> SlurmJob::parse(std::string_view text) {
  const std::string_view id = text.substr(0, text.find(';'));
  if (id.empty() || id.find_first_not_of("0123456789") != std::string::npos) return std::nullopt;
  return SlurmJob{std::string{id}, std::string{text.substr(std::min(id.size() + 1, text.size()))}};
}

std::vector<SlurmJob> jobs_in_queue(std::span<const SlurmJob> jobs) {
  if (jobs.empty()) return {};
  // Asking for a job by its id is an error once Slurm has forgotten it. Without --all, squeue omits
  // the jobs of hidden partitions.
  const std::vector<std::string> queued = ask_slurm(
      on_cluster({"squeue", "--me", "--all", "--noheader", "--format=%F"}, jobs.front().cluster));
  std::vector<SlurmJob> found;
  std::ranges::copy_if(jobs, std::back_inserter(found),
                       [&](const SlurmJob& job) { return std::ranges::count(queued, job.id) > 0; });
  return found;
}

SlurmJob sbatch(std::vector<std::string> words) {
  words.insert(words.begin(), {"sbatch", "--parsable"});
  // Sites add notices of their own.
  for (const std::string& line : ask_slurm(words)) {
    if (const std::optional<SlurmJob> job = SlurmJob::parse(line)) return *job;
  }
  throw InputError{{}, "sbatch gave no job id", "check the options that --sbatch gives it"};
}

std::vector<TaskArray> task_arrays(std::span<const std::uint64_t> parts, std::uint64_t max_size) {
  std::vector<TaskArray> arrays;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (arrays.empty() || parts[at] - arrays.back().offset >= max_size) {
      arrays.push_back({parts[at] - (parts[at] % max_size)});
    }
    auto& [offset, indices] = arrays.back();
    const std::uint64_t first = parts[at];
    while (at + 1 < parts.size() && parts[at + 1] == parts[at] + 1 &&
           parts[at + 1] - offset < max_size)
      ++at;
    indices += fmt::format("{}{}", indices.empty() ? "" : ",", first - offset);
    if (parts[at] > first) indices += fmt::format("-{}", parts[at] - offset);
  }
  return arrays;
}

}  // namespace astra::search::sweep
