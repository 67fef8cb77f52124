#include "tools/synthesis/schedule_files.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"
#include "collectives/synthesis/files/custom_traces.hpp"
#include "collectives/synthesis/files/timetable_csv.hpp"
#include "collectives/synthesis/files/trees_csv.hpp"
#include "simulation/settings/output_files.hpp"
#include "workloads/chakra/writer.hpp"

namespace astra::tools::synthesis {

ScheduleFiles::ScheduleFiles(const std::vector<std::string>& paths,
                             const std::optional<std::string>& report,
                             std::optional<collectives::msccl::Runtime> runtime,
                             const simulation::Settings& settings)
    : runtime_{runtime}, inputs_{simulation::input_files(settings)} {
  std::vector<simulation::Option> outputs;
  if (report) outputs.push_back({"report", *report});
  for (const std::string& path : paths) {
    const std::string ending = fold_case(std::filesystem::path{path}.extension().string());
    if (ending == ".et") {
      files_.push_back({path.substr(0, path.size() - ending.size()), Format::traces});
      check_traces(files_.back().path, 1);
    } else if (ending == ".csv" || ending == ".xml") {
      files_.push_back({path, ending == ".csv" ? Format::csv : Format::msccl});
      outputs.push_back({"output", path});
    } else if (ending == ".trees") {
      files_.push_back({path, Format::trees});
      outputs.push_back({"output", path});
    } else {
      throw simulation::UsageError{
          fmt::format("--output {} does not say which format it is", excerpt(path)),
          "end it in .csv for the transfers, .xml for MSCCL, .et for ASTRA-sim, or "
          ".trees for the trees"};
    }
  }
  if (runtime && std::ranges::count(files_, Format::msccl, &File::format) == 0) {
    throw simulation::UsageError{"--runtime is for an MSCCL file, and none is written",
                                 "add --output schedule.xml"};
  }
  simulation::check_outputs(outputs, inputs_);
}

void ScheduleFiles::check_traces(const std::string& prefix, std::uint32_t ranks) const {
  std::vector<simulation::Option> outputs{{"output", prefix + ".json"}};
  for (Rank rank = 0; rank < ranks; ++rank) {
    outputs.push_back({"output", fmt::format("{}.{}.et", prefix, rank)});
  }
  simulation::check_outputs(outputs, inputs_);
}

void ScheduleFiles::constrain(simulation::synthesis::Question& question) const {
  for (const File& file : files_) {
    (file.format == Format::trees ? question.needs_trees : question.needs_timetable) = true;
  }
  if (std::ranges::count(files_, Format::msccl, &File::format) > 0) {
    question.request.accepts = [runtime = runtime_.value_or(collectives::msccl::Runtime::rccl)](
                                   const collectives::synthesis::Timetable& made) {
      return collectives::msccl::keeps_to_limits(made, runtime);
    };
  }
}

std::vector<std::string> ScheduleFiles::write(simulation::synthesis::Answer& answer) const {
  const collectives::synthesis::Synthesized& made = answer.made;
  const collectives::synthesis::Timetable& timetable = made.solution.timetable;
  const std::uint32_t members = timetable.task.members;
  std::string xml;
  for (const auto& [path, format] : files_) {
    if (format == Format::msccl) {
      xml = collectives::msccl::export_xml(timetable, made.chunk * timetable.task.blocks(),
                                           runtime_, path, answer.warnings);
    }
    if (format == Format::traces) check_traces(path, members);
  }
  std::vector<std::string> names;
  names.reserve(files_.size());
  for (const auto& [path, format] : files_) {
    if (format == Format::traces) {
      workloads::write_chakra(collectives::synthesis::custom_traces(timetable, made.chunk), path);
      names.push_back(fmt::format("{0}.0.et to {0}.{1}.et", path, members - 1));
    } else if (format == Format::trees) {
      write_file(path, collectives::synthesis::trees_csv(answer.trees->forest, *answer.topology));
      names.push_back(path);
    } else {
      write_file(path,
                 format == Format::csv ? collectives::synthesis::timetable_csv(timetable) : xml);
      names.push_back(path);
    }
  }
  return names;
}

}  // namespace astra::tools::synthesis
