#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <vector>

#include "astra_core/io/word_lines.hpp"
#include "astra_core/text.hpp"
#include "topologies/readers/readers.hpp"

namespace astra::topologies {
namespace {

/// ns-3 reads the name from the folder in which it runs, which the file does not tell. ASTRA-sim's
/// names lead up out of a build folder, and then down from the parent of the configuration's.
std::vector<std::filesystem::path> places_of_link_list(const std::filesystem::path& name,
                                                       const std::filesystem::path& folder) {
  std::vector places{folder / name, name};
  if (name.is_absolute()) return places;
  std::filesystem::path downward;
  for (const std::filesystem::path& part : name.lexically_normal()) {
    if (part != "..") downward /= part;
  }
  for (const char* up : {".", "..", "../.."}) places.push_back(folder / up / downward);
  return places;
}

}  // namespace

bool is_ns3_configuration(std::string_view text) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"topology_file", "enable_qcn", "cc_mode", "packet_payload_size"});
  constexpr std::size_t kTellingBytes = std::size_t{64} << 10U;
  for (WordLines lines{text.substr(0, kTellingBytes), ""}; lines.next(" \t");) {
    if (std::ranges::count(kKeys, fold_case(lines.words().front())) > 0) return true;
  }
  return false;
}

std::string find_ns3_link_list(std::string_view configuration, const std::string& path) {
  std::optional<Field> named;
  for (WordLines lines{configuration, path}; lines.next(" \t");) {
    if (lines.size() > 1 && fold_case(lines.words().front()) == "topology_file") {
      named = lines.field(1, "TOPOLOGY_FILE");
    }
  }
  if (!named) {
    throw InputError{
        {path},
        "this ns-3 configuration has no TOPOLOGY_FILE",
        "add a line such as \"TOPOLOGY_FILE links.txt\", or give the link list itself"};
  }
  const std::filesystem::path folder = std::filesystem::path{path}.parent_path();
  for (const std::filesystem::path& place : places_of_link_list(named->text, folder)) {
    if (std::error_code unused; std::filesystem::is_regular_file(place, unused)) return place;
  }
  named->refuse("is no file, from this file's folder, the two above it or the working folder",
                "correct the path, or give the link list itself");
}

}  // namespace astra::topologies
