#include "simulation/settings/files/other_tools.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/text.hpp"

namespace astra::simulation {
namespace {

constexpr std::size_t kMarkedBytes = 4096;

struct OtherToolsFile {
  std::array<std::string_view, 3> marks;  ///< All are near its start, in lower case.
  std::string_view description;
  std::string_view instead;
};

constexpr std::string_view kFromNcclTests =
    "give --cluster a preset such as dgx-h100, and fit it to a log of nccl-tests with \"astra "
    "calibrate\"";

constexpr auto kOtherToolsFiles = std::to_array<OtherToolsFile>({
    {{"<system", "<cpu", "numaid"},
     "NCCL's topology XML, which has the PCI tree of one server and no network",
     kFromNcclTests},
    {{"<graphs", "<graph ", "nchannels"},
     "NCCL's graph XML, which has the channels that NCCL chose and no network",
     kFromNcclTests},
    {{"\ntp:", "allreduce,", "allgather,"},
     "SimAI's busbw.yaml, which states the bus bandwidths that astra works out from a network",
     "give --cluster a preset or --network SimAI's topology file; to match measured bandwidths, "
     "give the logs of nccl-tests to \"astra calibrate\""},
});

}  // namespace

void refuse_other_tools_file(const std::string& path, std::string_view text) {
  const std::string start = '\n' + fold_case(text.substr(0, kMarkedBytes));
  const auto has = [&](std::string_view mark) { return start.find(mark) != std::string::npos; };
  for (const auto& [marks, description, instead] : kOtherToolsFiles) {
    if (std::ranges::all_of(marks, has)) {
      throw InputError{{path}, fmt::format("this is {}", description), instead};
    }
  }
}

void refuse_other_tools_file(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return;
  std::string start(kMarkedBytes, '\0');
  std::ifstream{path, std::ios::binary}.read(start.data(), std::ssize(start));
  refuse_other_tools_file(path, start);
}

}  // namespace astra::simulation
