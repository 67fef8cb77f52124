#include "tools/sweep/slurm.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <sstream>

#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>
#include <sys/wait.h>

#include "astra_core/io/descriptor.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/resolve.hpp"
#include "tools/text/shell.hpp"

namespace astra::sweep {
namespace {

constexpr int kCommandNotFound = 127;

/// The lines that it prints on either stream.
std::vector<std::string> ask_slurm(std::span<const std::string> words) {
  const std::string& program = words.front();
  std::FILE* pipe = ::popen((shell_line(words) + " </dev/null 2>&1").c_str(), "re");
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

}  // namespace

std::vector<std::string> sbatch_words(const std::string& text) {
  std::vector<std::string> words{"--" + text};
  try {
    if (text.starts_with('-')) words = boost::program_options::split_unix(text);
  } catch (const std::runtime_error&) {
    throw UsageError{fmt::format("--sbatch {} has a stray backslash", excerpt(text)), "double it"};
  }
  for (const std::string& word : words) {
    const std::string_view name = std::string_view{word}.substr(0, word.find('='));
    if (name == "--array" || name.starts_with("-a") || name == "--wrap" || name == "--") {
      throw UsageError{fmt::format("--sbatch cannot pass on {}", excerpt(word)),
                       "the sweep makes the array itself; --parts sets its size"};
    }
  }
  return words;
}

std::uint64_t max_array_size() {
  for (const std::string& line :
       ask_slurm(std::vector<std::string>{"scontrol", "show", "config"})) {
    if (!line.starts_with("MaxArraySize")) continue;
    const std::string size = line.substr(line.find('=') + 1);
    if (const std::int64_t most = parse_integer({size, "MaxArraySize"}, 0, INT32_MAX); most > 0) {
      return static_cast<std::uint64_t>(most);
    }
  }
  throw InputError{{"--slurm"},
                   "this cluster allows no job arrays",
                   "submit a job for each --part, and join their tables with --merge"};
}

std::vector<std::string> jobs_in_queue(std::span<const std::string> jobs) {
  if (jobs.empty()) return {};
  // Asking for a job by its id is an error once Slurm has forgotten it.
  const std::vector<std::string> queued =
      ask_slurm(std::vector<std::string>{"squeue", "--me", "--noheader", "--format=%F"});
  std::vector<std::string> found;
  std::ranges::copy_if(jobs, std::back_inserter(found),
                       [&](const std::string& job) { return std::ranges::count(queued, job) > 0; });
  return found;
}

std::string sbatch(std::vector<std::string> words) {
  words.insert(words.begin(), {"sbatch", "--parsable"});
  // Sites add notices of their own. The id may be followed by ";CLUSTER".
  for (const std::string& line : ask_slurm(words)) {
    std::string id = line.substr(0, line.find(';'));
    if (!id.empty() && id.find_first_not_of("0123456789") == std::string::npos) return id;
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

}  // namespace astra::sweep
