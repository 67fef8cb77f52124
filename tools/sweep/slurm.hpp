#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Slurm's commands. Each failure is an InputError that gives what Slurm said.

namespace astra::sweep {

/// The words for sbatch in one --sbatch: "time=30", or several options as a shell would part them.
/// Refuses those that would replace the job array.
[[nodiscard]] std::vector<std::string> sbatch_words(const std::string& text);

/// An array's indices must be below it.
[[nodiscard]] std::uint64_t max_array_size();

/// Those of the jobs that are still pending or running.
[[nodiscard]] std::vector<std::string> jobs_in_queue(std::span<const std::string> jobs);

/// Returns the job's id.
[[nodiscard]] std::string sbatch(std::vector<std::string> words);

/// One job array: its task I runs the part `offset` + I.
struct TaskArray {
  std::uint64_t offset = 0;
  std::string indices;  ///< "0-2,4"
};

/// `parts` rise, from 0.
[[nodiscard]] std::vector<TaskArray> task_arrays(std::span<const std::uint64_t> parts,
                                                 std::uint64_t max_size);

}  // namespace astra::sweep
