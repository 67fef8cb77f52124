#include "simulation/settings/output_files.hpp"

#include <filesystem>
#include <map>

#include <fmt/core.h>

#include "astra_core/io/descriptor.hpp"
#include "workloads/recorded_files.hpp"

namespace astra::simulation {
namespace {

namespace fs = std::filesystem;

/// The file that writing to the output would make or replace; empty for a device or a pipe.
fs::path written_file(const Option& output) {
  const auto refuse = [&](std::string_view reason, std::string_view hint) {
    return InputError{{output.text}, fmt::format("cannot be written: {}", reason), hint};
  };
  const auto require_access = [&](const fs::path& path, int mode) {
    if (::access(path.c_str(), mode) == 0) return;
    const bool absent = errno == ENOENT;
    throw refuse(system_reason(),
                 absent ? "create its folder first" : "check the path and its permissions");
  };
  if (output.text.empty()) {
    throw UsageError{fmt::format("--{} names no file", output.flag), "give it a path"};
  }
  std::error_code error;
  const fs::file_status status = fs::status(output.text, error);
  if (!fs::status_known(status))
    throw refuse(error.message(), "check the path and its permissions");
  if (fs::is_directory(status)) throw refuse("it is a folder", "name a file inside that folder");
  if (fs::exists(status)) require_access(output.text, W_OK);
  if (fs::is_other(status)) return {};

  // A link may lead to a file that is not there yet. A loop of them has no known status.
  fs::path file = fs::absolute(output.text, error);
  while (fs::is_symlink(file, error)) file = file.parent_path() / fs::read_symlink(file, error);
  require_access(file.parent_path() / ".", W_OK | X_OK);
  return fs::weakly_canonical(file, error);
}

}  // namespace

std::vector<std::string> input_files(const Settings& settings) {
  std::vector<std::string> files = settings.inputs;
  for (const Job& job : settings.jobs) {
    const std::vector<std::string> trace = workloads::recorded_files(job.workload.path);
    files.insert(files.end(), trace.begin(), trace.end());
    files.insert(files.end(), {job.workload.path, job.workload.groups, job.placement});
  }
  for (const collectives::KindPolicy& kind : settings.cluster.collectives.kinds) {
    if (kind.custom.empty()) continue;
    const std::vector<std::string> trace = workloads::recorded_files(kind.custom);
    files.insert(files.end(), trace.begin(), trace.end());
    files.push_back(kind.custom);
  }
  return files;
}

void check_outputs(std::span<const Option> outputs, std::span<const std::string> inputs) {
  std::map<fs::path, std::string> flags;
  for (const Option& output : outputs) {
    const fs::path file = written_file(output);
    if (file.empty()) continue;
    const std::string hint = fmt::format("give --{} another name", output.flag);
    if (const auto [first, is_new] = flags.try_emplace(file, output.flag); !is_new) {
      throw InputError{
          {output.text}, fmt::format("--{} writes this file too", first->second), hint};
    }
    for (const std::string& input : inputs) {
      if (std::error_code absent; fs::equivalent(file, input, absent)) {
        throw InputError{{output.text}, "the output would replace an input", hint};
      }
    }
  }
}

void check_outputs(const Arguments& arguments, std::span<const std::string> inputs) {
  check_outputs(arguments.outputs, inputs);
}

}  // namespace astra::simulation
