#include "workloads/recorded_files.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "astra_core/error.hpp"
#include "workloads/chakra/trace_files.hpp"
#include "workloads/kineto/reader.hpp"

namespace astra::workloads {

std::vector<std::string> recorded_files(const std::string& path) {
  const std::string prefix = trace_prefix_of(path).value_or(graph_prefix_of(path).value_or(path));
  // Sweeps ask this of every word, and listing a folder for each of them would be slow.
  std::error_code absent;
  const auto has_rank_zero = [&](const char* ending) {
    return std::filesystem::is_regular_file(prefix + (prefix.ends_with('.') ? "0" : ".0") + ending,
                                            absent);
  };
  const bool is_folder = std::filesystem::is_directory(prefix, absent);
  constexpr std::array kEndings{".et", ".et.gz", ".eg", ".eg.gz", ".json", ".json.gz"};
  if (!is_folder && std::ranges::none_of(kEndings, has_rank_zero)) return {};
  try {
    return is_folder && !names_trace(prefix) ? find_profiles(prefix)
                                             : find_trace_files(prefix).paths;
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace astra::workloads
