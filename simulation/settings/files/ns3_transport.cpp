#include "simulation/settings/files/ns3_transport.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "astra_core/io/foreign_keys.hpp"
#include "astra_core/io/word_lines.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/sections/transport.hpp"

namespace astra::simulation {
namespace {

/// Keys that change nothing under the congestion control that is modelled, or that are read
/// elsewhere.
constexpr auto kIdleNs3Keys =
    std::to_array<std::string_view>({"TOPOLOGY_FILE",       "USE_DYNAMIC_PFC_THRESHOLD",
                                     "PAUSE_TIME",          "L2_CHUNK_SIZE",
                                     "L2_BACK_TO_ZERO",     "U_TARGET",
                                     "MI_THRESH",           "FAST_REACT",
                                     "MULTI_RATE",          "SAMPLE_FEEDBACK",
                                     "INT_MULTI",           "PINT_LOG_BASE",
                                     "PINT_PROB",           "DCTCP_RATE_AI",
                                     "SIMULATOR_STOP_TIME", "FLOW_FILE",
                                     "DATA_RATE",           "LINK_DELAY",
                                     "ENABLE_TRACE",        "TRACE_FILE",
                                     "QLEN_MON_START",      "QLEN_MON_END"});
/// Keys that only SimAI's edition has. So are the last three of `kUnwrittenNs3Files`.
constexpr auto kSimAiKeys = std::to_array<std::string_view>(
    {"MON_START", "MON_END", "QP_MON_INTERVAL", "QLEN_MON_INTERVAL", "BW_MON_INTERVAL"});
constexpr auto kUnwrittenNs3Files =
    std::to_array<std::string_view>({"TRACE_OUTPUT_FILE", "PFC_OUTPUT_FILE", "QLEN_MON_FILE",
                                     "BW_MON_FILE", "RATE_MON_FILE", "CNP_MON_FILE"});
constexpr std::uint32_t kSimAiHeader = 52;

/// A key of which only one value is modelled.
struct FixedNs3Key {
  std::string_view name;
  double value;
  std::string_view otherwise;
};
constexpr auto kFixedNs3Keys = std::to_array<FixedNs3Key>({
    {"ERROR_RATE_PER_LINK", 0, "loses packets at random"},
    {"LINK_DOWN", 0, "fails a link for the rest of the run (see --fail-link)"},
    {"NIC_TOTAL_PAUSE_TIME", 0, "has receivers pause their switches"},
    {"L2_ACK_INTERVAL", 1, "leaves packets unacknowledged"},
    {"ENABLE_PFC", 1, "lets switches drop packets"},
});

class Ns3TransportReader {
 public:
  Ns3TransportReader(const std::string& path, Reading& reading)
      : file_{std::make_shared<const std::string>(path)}, reading_{reading} {}

  backends::TransportSettings read(std::string_view text) {
    // Annotated files follow a value with its meaning in braces.
    for (WordLines lines{text, *file_}; lines.next(" \t");) {
      const std::vector<std::string_view>& words = lines.words();
      const auto end = std::ranges::find_if(words, [](auto word) { return word.front() == '{'; });
      if (end == words.begin()) continue;
      take({.kind = Value::Kind::scalar,
            .key = boost::to_upper_copy(std::string{words.front()}),
            .text = fmt::format("{}", fmt::join(words.begin() + 1, end, " ")),
            .file = file_,
            .line = lines.where().line});
    }
    if (is_simai_) {
      transport_.header = kSimAiHeader;
      transport_.roce.global_t = true;  // SimAI reads it as 1, whatever is written.
    }
    if (!unwritten_.empty()) {
      reading_.warnings.add(WarningCode::incomplete,
                            fmt::format("{}: these are not written: {}; --links, --timeline and "
                                        "--report show pauses and queues",
                                        *file_, fmt::join(unwritten_, ", ")));
    }
    return std::move(transport_);
  }

 private:
  void take(const Value& entry) {
    const auto is_in = [&](const auto& keys) { return std::ranges::count(keys, entry.key) > 0; };
    const std::span<const SettingKey> keys = transport_section().keys().subspan(1);
    const auto row =
        std::ranges::find_if(keys, [&](auto& key) { return same_name(key.name, entry.key); });
    const auto* fixed = std::ranges::find(kFixedNs3Keys, entry.key, &FixedNs3Key::name);
    is_simai_ = is_simai_ || is_in(kSimAiKeys) || is_in(std::span{kUnwrittenNs3Files}.last(3));
    if (row != keys.end()) {
      const auto number = static_cast<std::size_t>(row - keys.begin()) + 1;
      transport_section().apply(transport_, {number, entry}, reading_);
    } else if (fixed != kFixedNs3Keys.end()) {
      take_fixed(entry, *fixed);
    } else if (entry.key == "FCT_OUTPUT_FILE") {
      take_output(entry);
    } else if (is_in(kUnwrittenNs3Files)) {
      unwritten_.push_back(entry.key);
    } else if (!is_in(kIdleNs3Keys) && !is_in(kSimAiKeys)) {
      std::vector<std::string_view> known{"FCT_OUTPUT_FILE"};
      for (const SettingKey& key : keys) known.emplace_back(key.name);
      pass_over_key(entry, known, reading_.warnings);
    }
  }

  /// Another value is refused only once the packet backend runs, since the user may choose another
  /// backend.
  void take_fixed(const Value& entry, const FixedNs3Key& key) {
    const std::string first = entry.text.substr(0, entry.text.find(' '));
    const Field field{first, entry.key, entry.where()};
    if (key.name == "ENABLE_PFC" ? parse_flag(field) : parse_number(field) == key.value) return;
    transport_.roce.unmodelled.emplace(
        entry.where(),
        fmt::format("{} {} {}, which is not modelled", entry.key, entry.text, key.otherwise),
        fmt::format("set it to {}, or leave it out", key.value));
  }

  /// The output's path is relative to the working folder, as it is for ns-3.
  void take_output(const Value& entry) {
    const std::filesystem::path folder = std::filesystem::path{entry.text}.parent_path();
    if (std::error_code absent; folder.empty() || std::filesystem::is_directory(folder, absent)) {
      transport_.fct_output_file = entry.text;
      return;
    }
    reading_.warnings.add(WarningCode::incomplete,
                          fmt::format("{}: the folder of FCT_OUTPUT_FILE is not there, so that "
                                      "file is not written; --fct-output "
                                      "names another",
                                      to_string(entry.where())));
  }

  std::shared_ptr<const std::string> file_;
  Reading& reading_;
  backends::TransportSettings transport_{.kind = backends::TransportKind::roce};
  std::vector<std::string> unwritten_;
  bool is_simai_ = false;
};

void use_ns3_configuration(std::string_view text, const std::string& path, Settings& settings,
                           Reading& reading) {
  use_transport(settings, Ns3TransportReader{path, reading}.read(text));
  settings.backend = backends::Backend::packet;
}

}  // namespace

void read_ns3_transport(const std::string& path, Settings& settings, Reading& reading) {
  const std::string text = read_input(path, FileKind::network, reading);
  if (!topologies::is_ns3_configuration(text)) {
    throw InputError{{path},
                     "this is not a configuration of ns-3",
                     "give ASTRA-sim's config.txt or SimAI.conf, with lines such as \"CC_MODE 1\""};
  }
  use_ns3_configuration(text, path, settings, reading);
}

void read_transport_of_network(const std::string& path, Settings& settings, Reading& reading) {
  // The network has been read already, and a pipe or a long list of links is not read again.
  constexpr std::uintmax_t kLongestConfiguration = 1U << 16U;
  if (std::error_code error; std::filesystem::file_size(path, error) > kLongestConfiguration)
    return;
  const std::string text = read_input(path, FileKind::network, reading);
  reading.inputs.pop_back();
  if (topologies::is_ns3_configuration(text)) use_ns3_configuration(text, path, settings, reading);
}

}  // namespace astra::simulation
