#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Slurm's commands. Each failure is an InputError that gives what Slurm said.

namespace astra::search::sweep {

/// The words for sbatch in one --sbatch: "time=30", or several options as a shell would part them.
/// Refuses those that would replace the job array.
[[nodiscard]] std::vector<std::string> sbatch_words(const std::string& text);

/// The most tasks that one array may have, with indices from 0, on every cluster that these words
/// for sbatch may send it to.
[[nodiscard]] std::uint64_t max_array_size(std::span<const std::string> words);

struct SlurmJob {
  std::string id;
  std::string cluster;  ///< Empty for the local one.

  /// Parses "ID" or "ID;CLUSTER", as sbatch prints it.
  [[nodiscard]] static std::optional<SlurmJob> parse(std::string_view text);
  [[nodiscard]] std::string text() const { return cluster.empty() ? id : id + ';' + cluster; }
};

/// The jobs that are still pending or running. All must be on one cluster.
[[nodiscard]] std::vector<SlurmJob> jobs_in_queue(std::span<const SlurmJob> jobs);

/// Submits a job, with these words for sbatch.
[[nodiscard]] SlurmJob sbatch(std::vector<std::string> words);

/// One job array: its task I runs the part `offset` + I.
struct TaskArray {
  std::uint64_t offset = 0;
  std::string indices;  ///< The value of --array, such as "0-2,4".
};

/// Divides parts among as many arrays as Slurm's limit needs. `parts` are sorted, and count from 0.
[[nodiscard]] std::vector<TaskArray> task_arrays(std::span<const std::uint64_t> parts,
                                                 std::uint64_t max_size);

}  // namespace astra::search::sweep
