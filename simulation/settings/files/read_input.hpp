#pragma once

#include <string>

#include "astra_core/io/shared_inputs.hpp"
#include "simulation/settings/files/other_tools.hpp"
#include "simulation/settings/files/wrong_file.hpp"
#include "simulation/settings/section.hpp"
#include "topologies/network_spec.hpp"

// Reads the files that settings name. Each is noted in `Reading::inputs`, so that no output
// replaces it.

namespace astra::simulation {

[[nodiscard]] inline std::string read_input(const std::string& path, FileKind wanted,
                                            Reading& reading) {
  reading.inputs.push_back(path);
  const std::string key = std::to_string(static_cast<int>(wanted)) + ' ' + path;
  return *read_once(reading.shared, key, kSmallInputsKept, reading.warnings, [&](Warnings&) {
    std::string text = read_text_of_kind(path, wanted);
    refuse_other_tools_file(path, text);
    return text;
  });
}

/// `parse_yaml` for a file or a preset, which takes longer than a small simulation does.
[[nodiscard]] inline std::shared_ptr<const Value> parse_once(std::string_view text,
                                                             const std::string& name,
                                                             Reading& reading) {
  return read_once(reading.shared, std::string{name}.append(1, '\0').append(text), kSmallInputsKept,
                   reading.warnings, [&](Warnings&) { return parse_yaml(text, name); });
}

[[nodiscard]] inline topologies::NetworkSpec read_network_input(const std::string& path,
                                                                Reading& reading) {
  reading.inputs.push_back(path);
  topologies::NetworkSpec network =
      *read_once(reading.shared, path, kSmallInputsKept, reading.warnings, [&](Warnings& own) {
        refuse_other_tools_file(path);
        return read_as(FileKind::network, [&] { return topologies::read_network(path, own); });
      });
  // An ns-3 configuration names the file that has the links.
  const std::string& links = network.dimensions.front().where.file;
  if (links != path) reading.inputs.push_back(links);
  return network;
}

}  // namespace astra::simulation
