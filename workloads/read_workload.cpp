#include "workloads/read_workload.hpp"

#include <filesystem>

#include <fmt/format.h>

#include "astra_core/io/file.hpp"
#include "astra_core/io/shared_inputs.hpp"
#include "astra_core/io/text_input.hpp"
#include "workloads/chakra/json_graph.hpp"
#include "workloads/chakra/reader.hpp"
#include "workloads/kineto/reader.hpp"
#include "workloads/text/reader.hpp"

namespace astra::workloads {
namespace {

/// The text of a workload's file, or nothing if the file is a trace.
std::optional<std::string> text_of_workload(const std::string& path) {
  std::string bytes;
  read_bytes(path, bytes);
  if (!looks_like_text(bytes) || looks_like_json_graph(bytes)) return std::nullopt;
  return read_text_input(path, "a workload");
}

/// One rank's file stands for its whole trace: alone, its collectives would cost nothing.
TraceFiles trace_around(const WorkloadFiles& files, Warnings& warnings) {
  auto prefix = trace_prefix_of(files.path);
  if (!prefix) prefix = graph_prefix_of(files.path);
  if (!prefix || files.replicate > 0) return {files.path, {files.path}};
  TraceFiles trace = find_trace_files(*prefix);
  if (trace.paths.size() == 1) return {*prefix, {files.path}};
  warnings.add(WarningCode::assumed,
               fmt::format("{} is one of the {} ranks of {}, and all of them are read", files.path,
                           trace.paths.size(), *prefix));
  return trace;
}

void refuse_passes(const WorkloadFiles& files) {
  if (files.passes == 1) return;
  throw InputError{{files.path},
                   "only a text workload can be run for several passes",
                   "leave the passes out: a trace runs once"};
}

Workload read_any_format(const WorkloadFiles& files, const RankGrid& grid, unsigned threads,
                         Warnings& warnings, SharedInputs* shared, const OnProgress& progress) {
  std::error_code ignored;
  const bool is_file = std::filesystem::is_regular_file(files.path, ignored);
  // A folder may keep the profiles that its trace was converted from, or was written for.
  if (const auto profiles = find_profiles(files.path);
      !profiles.empty() && (is_file || !names_trace(files.path))) {
    refuse_passes(files);
    return read_profile(profiles, files, threads, warnings, shared, progress);
  }
  const auto content = read_once(shared, files.path, kSmallInputsKept, warnings, [&](Warnings&) {
    return is_file ? text_of_workload(files.path) : std::nullopt;
  });
  if (*content) {
    const std::string& text = **content;
    if (looks_like_json(text)) {
      throw InputError{
          {files.path},
          "this JSON is not a workload",
          "give a PyTorch profile, a Chakra trace, a text workload, or a model's config.json with "
          "its model_type"};
    }
    return read_text_workload(text, files, grid, warnings);
  }
  refuse_passes(files);
  const TraceFiles trace = is_file ? trace_around(files, warnings) : find_trace_files(files.path);
  return read_chakra(trace, files, grid, threads, warnings, shared, progress);
}

}  // namespace

Workload read_workload(const WorkloadFiles& files, const RankGrid& grid, unsigned threads,
                       Warnings& warnings, SharedInputs* shared, const OnProgress& progress) {
  if (shared == nullptr) return read_any_format(files, grid, threads, warnings, nullptr, progress);
  const auto& [path, groups, replicate, passes, last_in_first_out, in_program_order] = files;
  const std::string key =
      fmt::format("{:?} {:?} {} {} {} {} {} {}", path, groups, replicate, passes, last_in_first_out,
                  in_program_order, grid.ranks, fmt::join(grid.sides, "x"));
  // The copy shares the programs.
  return *read_once(shared, key, kLargeInputsKept, warnings, [&](Warnings& own) {
    return read_any_format(files, grid, shared->threads(), own, shared, progress);
  });
}

}  // namespace astra::workloads
