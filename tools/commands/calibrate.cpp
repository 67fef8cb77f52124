#include "astra_core/io/file.hpp"
#include "tools/calibrate/output.hpp"
#include "tools/command.hpp"
#include "tools/output_files.hpp"
#include "validation/collectives/calibrate_curves.hpp"

namespace astra {
namespace {

std::vector<curves::MeasuredFile> calibrate_inputs(const Arguments& arguments) {
  std::vector<std::string> paths = arguments.all("measurements");
  if (!arguments.operand.empty()) paths.insert(paths.begin(), arguments.operand);
  if (paths.empty()) {
    throw UsageError{"no measurements are given",
                     "name a file, as in: astra calibrate all_reduce.log --cluster dgx-h100"};
  }
  std::vector<curves::MeasuredFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back({path, read_text(path)});
  return files;
}

void check_calibrate_outputs(const Arguments& arguments, const Settings& settings,
                             std::span<const curves::MeasuredFile> files) {
  std::vector<std::string> inputs = input_files(settings);
  inputs.reserve(inputs.size() + files.size());
  for (const curves::MeasuredFile& file : files) inputs.push_back(file.path);
  std::vector<Option> outputs;
  for (const char* flag : {"output", "report"}) {
    if (const auto path = arguments.find(flag)) outputs.push_back({flag, *path});
  }
  check_outputs(outputs, inputs);
}

Calibration calibrate_to_curves(const Arguments& arguments,
                                std::span<const curves::MeasuredFile> files, Warnings& warnings) {
  std::optional<curves::Test> test;
  if (const auto name = arguments.find("collective")) {
    test = curves::parse_test({*name, "--collective"});
  }
  const curves::UserCurves user =
      curves::read_user_curves(files, arguments.settings, test, warnings);
  warnings.add(user.settings.warnings);
  check_calibrate_outputs(arguments, user.settings, files);
  return curves::calibrate(user, arguments.progress, warnings);
}

Output run_calibrate(const Arguments& arguments) {
  const std::vector<curves::MeasuredFile> files = calibrate_inputs(arguments);
  Warnings warnings;
  const Calibration calibration = calibrate_to_curves(arguments, files, warnings);
  const auto output = arguments.find("output");
  if (output) {
    write_file(*output, "# Fitted by astra calibrate.\n" + cluster_file(calibration.cluster));
  }
  if (const auto path = arguments.find("report")) write_file(*path, calibrate::report(calibration));
  return {arguments.has("json") ? calibrate::json(calibration, warnings)
                                : calibrate::summary(calibration, output),
          warnings};
}

}  // namespace

Command calibrate_command() {
  return {
      .name = "calibrate",
      .operand = "[FILE]",
      .summary = "Fits a cluster file to your nccl-tests logs, or to a table of measured times",
      .example = "calibrate examples/all-reduce.csv --cluster dgx-h100 --npus 16 --output mine.yml",
      .flags = {{"measurements", "FILE", "One more file to fit; repeatable"},
                {"collective", "KIND",
                 "What was measured, where a file does not say: all-reduce, all-gather, sendrecv "
                 "and so on"},
                {"output", "FILE", "Writes the fitted cluster file", CommandFlag::Role::output},
                kReportFlag,
                kJsonFlag},
      .topics = {Topic::cluster, Topic::collectives, Topic::simulation},
      .run = run_calibrate,
  };
}

}  // namespace astra
