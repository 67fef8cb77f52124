#include "simulation/settings/files/file_kind.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "astra_core/text.hpp"

namespace astra {
namespace {

struct KindOfFile {
  std::string_view description;
  std::string_view flag;
};

/// In the order of `FileKind`.
constexpr auto kKindsOfFile = std::to_array<KindOfFile>({
    {"a cluster file", "--cluster"},
    {"a scenario", "--scenario"},
    {"a network file", "--network"},
    {"an ASTRA-sim system file", "--system"},
    {"an ASTRA-sim remote-memory file", "--remote-memory"},
    {"an ASTRA-sim file of logical dimensions", "--logical-dims"},
    {"an ASTRA-sim file of groups", "--groups"},
    {"a text workload", "--workload"},
});

/// Keys that only one kind of file has at its top.
constexpr auto kTellingKeys = std::to_array<Named<FileKind>>({
    {"workload", FileKind::scenario},
    {"cluster", FileKind::scenario},
    {"npu", FileKind::cluster},
    {"base", FileKind::cluster},
    {"collectives", FileKind::cluster},
    {"npus_count", FileKind::network},
    {"units-count", FileKind::network},
    {"all-reduce-implementation", FileKind::system},
    {"preferred-dataset-splits", FileKind::system},
    {"scheduling-policy", FileKind::system},
    {"memory-type", FileKind::remote_memory},
    {"logical-dims", FileKind::logical_dims},
});

std::optional<FileKind> kind_of_map(const Value& map) {
  for (const auto& [key, kind] : kTellingKeys) {
    const Value* found = map.find(key);
    // A scenario may name a file of logical dimensions by that same key.
    if (found != nullptr && (kind != FileKind::logical_dims || found->kind == Value::Kind::list)) {
      return kind;
    }
  }
  if (const Value* network = map.find("network")) {
    return network->kind == Value::Kind::scalar ? FileKind::scenario : FileKind::cluster;
  }
  const auto lists_ranks = [](const Value& group) {
    return group.kind == Value::Kind::list && !group.children.empty() &&
           std::ranges::all_of(group.children, [](const Value& rank) {
             return rank.kind == Value::Kind::scalar &&
                    rank.text.find_first_not_of("0123456789") == std::string::npos;
           });
  };
  if (!map.children.empty() && std::ranges::all_of(map.children, lists_ranks)) {
    return FileKind::groups;
  }
  return std::nullopt;
}

std::optional<FileKind> kind_of_text(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view word = line.substr(0, line.find_first_of(" \t,;"));
  if (word.starts_with("HYBRID_") || word == "DATA" || word == "MODEL" || word == "MICRO") {
    return FileKind::workload;
  }
  const bool is_count = !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
  if (is_count ||
      (same_name(word, "src") && fold_case(line).find("bandwidth") != std::string::npos)) {
    return FileKind::network;
  }
  try {
    const Value document = parse_yaml(text, "");
    return document.kind == Value::Kind::map ? kind_of_map(document) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;  // The file's own reader has more to say about its syntax.
  }
}

void refuse_other_kind(const std::string& path, std::string_view text, FileKind wanted) {
  const FileKind found = kind_of_text(text).value_or(wanted);
  if (found == wanted) return;
  const KindOfFile& kind = kKindsOfFile[index_of(found)];
  throw InputError{{path},
                   fmt::format("this is {}, not {}", kind.description,
                               kKindsOfFile[index_of(wanted)].description),
                   fmt::format("give it to {}", kind.flag)};
}

}  // namespace

std::string read_input(const std::string& path, FileKind wanted, Reading& reading) {
  std::string text = read_text(path);
  if (trim_space(text).empty()) {
    throw InputError{{path},
                     "the file is empty",
                     fmt::format("give {}", kKindsOfFile[index_of(wanted)].description)};
  }
  refuse_other_kind(path, text, wanted);
  reading.inputs.push_back(path);
  return text;
}

NetworkSpec read_network_input(const std::string& path, Reading& reading) {
  reading.inputs.push_back(path);
  try {
    return read_network(path, reading.warnings);
  } catch (const InputError&) {
    // Only now, since a list of links can be large.
    refuse_other_kind(path, read_text(path), FileKind::network);
    throw;
  }
}

}  // namespace astra
