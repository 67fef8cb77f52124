#include "simulation/settings/files/wrong_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra_core/ids.hpp"
#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/io/file_stream.hpp"
#include "astra_core/io/text_input.hpp"
#include "astra_core/io/word_lines.hpp"
#include "astra_core/names.hpp"
#include "astra_core/text.hpp"

namespace astra::simulation {
namespace {

/// Only this much of a file is looked at, so that recognising it costs little beside reading.
constexpr std::size_t kTellingBytes = std::size_t{16} << 10U;

struct KindOfFile {
  std::string_view description;
  std::string_view next_step;  ///< Kinds with the same next step are accepted for each other.
};

constexpr std::string_view kToWorkload = "give it to --workload";

/// In the order of `FileKind`.
constexpr auto kKindsOfFile = std::to_array<KindOfFile>({
    {"a cluster file", "give it to --cluster"},
    {"a scenario", "give it to --scenario"},
    {"a network file", "give it to --network"},
    {"an ASTRA-sim system file", "give it to --system"},
    {"an ASTRA-sim remote-memory file", "give it to --remote-memory"},
    {"an ASTRA-sim file of logical dimensions", "give it to --logical-dims, beside a link list"},
    {"an ASTRA-sim file of groups", "give it to --groups"},
    {"a table of flows", "give it to \"astra traffic\""},
    {"a placement of ranks", "give it to --placement"},
    {"a table of faults", "give it to --faults"},
    {"a workload", kToWorkload},
    {"a model file", kToWorkload},
    {"a stack file", "give it to --stack"},
    {"a storage scenario", "give it to \"astra storage\""},
    {"Monarch's configuration",
     "name it in a storage scenario as \"monarch: FILE\", beside the dataset and the tiers' "
     "speeds"},
    {"a Chakra trace", kToWorkload},
    {"a PyTorch profiler (Kineto) trace", kToWorkload},
    {"a PyTorch execution trace in JSON",
     "it has no times; give --workload the run's profile, as torch.profiler exports it"},
});

/// A key at the top of a YAML or JSON document that marks a kind of file.
struct TellingKey {
  std::string_view key;
  FileKind kind;
  std::optional<Value::Kind> holding;  ///< What its value must be, where kinds share the key.
};

constexpr auto kTellingKeys = std::to_array<TellingKey>({
    {"workload", FileKind::scenario},
    {"cluster", FileKind::scenario},
    {"network", FileKind::scenario, Value::Kind::scalar},
    {"network", FileKind::cluster, Value::Kind::list},
    {"network", FileKind::cluster, Value::Kind::map},
    {"npu", FileKind::cluster},
    {"collectives", FileKind::cluster},
    {"npus_count", FileKind::network},
    {"units-count", FileKind::network},
    {"all-reduce-implementation", FileKind::system},
    {"collective-optimization", FileKind::system},
    {"preferred-dataset-splits", FileKind::system},
    {"scheduling-policy", FileKind::system},
    {"memory-type", FileKind::remote_memory},
    {"logical-dims", FileKind::logical_dims, Value::Kind::list},
    {"layers", FileKind::model},
    {"model_type", FileKind::model},
    {"kernel_speed", FileKind::stack},
    {"launch_time", FileKind::stack},
    {"tiers", FileKind::storage, Value::Kind::list},
    {"dataset", FileKind::storage, Value::Kind::map},
    {"data_plane", FileKind::monarch},
});

/// Two columns in the header of a table that together mark a kind of file.
struct TellingColumns {
  std::array<std::string_view, 2> names;
  FileKind kind;
};

constexpr auto kTellingColumns = std::to_array<TellingColumns>({
    {{"src", "latency_ns"}, FileKind::network},
    {{"src", "start_ns"}, FileKind::flows},
    {{"rank", "npu"}, FileKind::placement},
});

bool is_digits(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
}

bool lists_ranks(const Value& group) {
  return group.kind == Value::Kind::list && !group.children.empty() &&
         std::ranges::all_of(group.children,
                             [](const Value& rank) { return is_digits(rank.text); });
}

void add_document_kinds(std::string_view text, std::vector<FileKind>& kinds) {
  const bool is_json = looks_like_json(text);
  const auto mentions = [&](std::string_view key) { return text.find(key) < text.size(); };
  if (is_json && mentions("\"traceEvents\"")) kinds.push_back(FileKind::profiler_json);
  if (is_json && mentions("\"nodes\"") && mentions("\"schema\"")) {
    kinds.push_back(FileKind::execution_json);
  }
  if (text.size() > kTellingBytes || !mentions(":")) return;
  try {
    const Value map = is_json ? parse_json(text, "") : parse_yaml(text, "");
    if (map.kind != Value::Kind::map || map.children.empty()) return;
    for (const auto& [key, kind, holding] : kTellingKeys) {
      const Value* found = map.find(key);
      if (found != nullptr && found->kind == holding.value_or(found->kind)) kinds.push_back(kind);
    }
    if (is_json && map.find("logical-dims") == nullptr &&
        std::ranges::all_of(map.children, lists_ranks))
      kinds.push_back(FileKind::groups);
  } catch (const InputError&) {
    return;  // The file's own reader has more to say about its syntax.
  }
}

void add_line_kinds(std::string_view text, std::vector<FileKind>& kinds) {
  constexpr std::string_view kSeparators = " \t,;\"";
  WordLines lines{text.substr(0, kTellingBytes), ""};
  if (!lines.next()) return;
  const std::string type = fold_case(lines.words().front());
  if (type.starts_with("hybrid_") || type == "data" || type == "model" || type == "micro" ||
      type == "distributed_inference") {
    kinds.push_back(FileKind::workload);
  }
  if (is_digits(type) && (lines.size() == 3 || lines.size() == 6)) {
    kinds.push_back(FileKind::network);
  }
  for (WordLines rows{text.substr(0, kTellingBytes), ""}; rows.next(kSeparators);) {
    const auto has_column = [&](std::string_view name) {
      return std::ranges::any_of(rows.words(), [&](auto word) { return same_name(word, name); });
    };
    for (const auto& [names, kind] : kTellingColumns) {
      if (std::ranges::all_of(names, has_column)) kinds.push_back(kind);
    }
  }
}

[[noreturn]] void refuse_as(const std::string& path, FileKind found, FileKind wanted) {
  const KindOfFile& kind = kKindsOfFile[index_of(found)];
  throw InputError{{path},
                   fmt::format("this is {}, not {}", kind.description,
                               kKindsOfFile[index_of(wanted)].description),
                   kind.next_step};
}

void refuse_wrong_text(const std::string& path, std::string_view text, FileKind wanted) {
  std::vector<FileKind> kinds;
  add_document_kinds(text, kinds);
  if (kinds.empty() && !looks_like_json(text)) add_line_kinds(text, kinds);
  const auto will_do = [&](FileKind kind) {
    return kKindsOfFile[index_of(kind)].next_step == kKindsOfFile[index_of(wanted)].next_step;
  };
  if (!kinds.empty() && std::ranges::none_of(kinds, will_do)) {
    refuse_as(path, kinds.front(), wanted);
  }
}

/// The start of a file, up to the end of a line, so that no character is cut in two.
std::string head_of_file(const std::string& path) {
  std::string head(4 * kTellingBytes, '\0');
  const std::size_t count = FileStream{path}.read(head);
  const std::size_t line_end = head.rfind('\n');
  head.resize(count == head.size() && line_end > kTellingBytes ? std::min(line_end, count) : count);
  return head;
}

}  // namespace

void refuse_wrong_file(const std::string& path, FileKind wanted) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return;
  std::string text;
  bool is_binary = false;
  try {
    text = head_of_file(path);
    is_binary = !text.empty() && !looks_like_text(text);
    if (!is_binary) text = decode_text(std::move(text), path);
  } catch (const InputError&) {
    return;  // The file's own reader says why it cannot be read.
  }
  if (!is_binary) {
    refuse_wrong_text(path, text, wanted);
  } else if (kKindsOfFile[index_of(wanted)].next_step != kToWorkload &&
             (path.ends_with(".et") || path.ends_with(".et.gz"))) {
    refuse_as(path, FileKind::trace,
              wanted);  // A trace has no magic number, so its name must tell.
  }
}

std::string read_text_of_kind(const std::string& path, FileKind wanted) {
  std::string text = read_as(
      wanted, [&] { return read_text_input(path, kKindsOfFile[index_of(wanted)].description); });
  if (!looks_like_text(text)) refuse_wrong_file(path, wanted);
  refuse_wrong_text(path, text, wanted);
  return text;
}

}  // namespace astra::simulation
