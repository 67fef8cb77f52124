// ASTRA-sim's recorded times. Each case's network, system and remote memory are written as
// ASTRA-sim's own files, and read back as a user's would be.

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "simulation/settings/resolve.hpp"
#include "simulation/simulate.hpp"
#include "validation/peers/astra_sim_programs.hpp"
#include "validation/peers/cells.hpp"
#include "validation/peers/input_folder.hpp"
#include "validation/peers/peers.hpp"
#include "workloads/chakra/writer.hpp"

namespace astra::validation {
namespace {

/// ASTRA-sim rounds a message's time and each of a reduction's three memory accesses down to a
/// whole nanosecond. That takes up to 4 ns off a step, and the cases' steps take over 500 ns.
constexpr double kAstraSimLimit = 0.01;

/// ASTRA-sim's congestion-unaware and congestion-aware backends, and astra's for each.
constexpr auto kBackendsOfAstraSim =
    std::to_array<Named<std::string_view>>({{"unaware", "analytical"}, {"aware", "queueing"}});

using JsonMembers = std::map<std::string, std::string>;

/// A JSON object of these members, and of the KEY=VALUE words of a cell, which win over them.
std::string json_object_with(JsonMembers members, const Field& cell) {
  for (const Field& word : words_in(cell)) {
    const std::size_t equals = word.text.find('=');
    if (equals == std::string_view::npos) word.refuse("has no value", "write KEY=VALUE");
    const std::string_view value = word.text.substr(equals + 1);
    const bool is_number = value.find_first_not_of("0123456789.") == std::string_view::npos;
    members[std::string{word.text.substr(0, equals)}] =
        is_number ? std::string{value} : fmt::format("{:?}", value);
  }
  std::vector<std::string> lines;
  lines.reserve(members.size());
  for (const auto& [key, value] : members) lines.push_back(fmt::format("{:?}: {}", key, value));
  return fmt::format("{{{}}}\n", fmt::join(lines, ",\n"));
}

std::vector<std::string_view> texts_in(const Field& cell) {
  std::vector<std::string_view> texts;
  for (const Field& word : words_in(cell)) texts.push_back(word.text);
  return texts;
}

std::string network_file_of(const CsvRow& row) {
  std::string text;
  for (const std::string_view key : {"topology", "npus_count", "bandwidth", "latency"}) {
    text += fmt::format("{}: [{}]\n", key, fmt::join(texts_in(row[key]), ", "));
  }
  return text;
}

/// `custom` is the prefix of the traces of a custom all-reduce, or empty.
std::string system_file_of(const CsvRow& row, const std::string& custom) {
  JsonMembers members{{"scheduling-policy", "\"FIFO\""},
                      {"endpoint-delay", "10"},
                      {"active-chunks-per-dimension", "1"},
                      {"preferred-dataset-splits", "1"},
                      {"collective-optimization", "\"localBWAware\""},
                      {"local-mem-bw", "1600"}};
  for (const std::string_view kind : {"all-reduce", "all-gather", "reduce-scatter", "all-to-all"}) {
    members[fmt::format("{}-implementation", kind)] =
        fmt::format("[{:?}]", fmt::join(texts_in(row["algorithm"]), ", "));
  }
  if (!custom.empty()) members["all-reduce-implementation-custom"] = fmt::format("[{:?}]", custom);
  return json_object_with(std::move(members), row["system"]);
}

std::vector<std::uint32_t> sides_of_network(const Field& counts) {
  std::vector<std::uint32_t> sides;
  std::uint32_t npus = 1;
  for (const Field& count : words_in(counts)) {
    sides.push_back(static_cast<std::uint32_t>(parse_integer(count, 2, kMostPeerNpus / npus)));
    npus *= sides.back();
  }
  if (sides.empty()) counts.refuse("is empty", "give the size of each dimension");
  return sides;
}

simulation::JobResult simulate_astra_sim_case(const CsvRow& row, const CsvTable& programs) {
  const std::vector<std::uint32_t> sides = sides_of_network(row["npus_count"]);
  const auto workload_in = [&](std::string_view column) {
    return workload_of_rows(rows_named(programs, "program", row[column]), sides);
  };
  const InputFolder folder;
  const std::string custom = row["custom"].text.empty() ? "" : folder.path("custom");
  if (!custom.empty()) workloads::write_chakra(workload_in("custom"), custom);
  std::vector<simulation::Option> options{
      {"backend", std::string{parse_choice(row["congestion"], kBackendsOfAstraSim)}},
      {"network", folder.write("network.yml", network_file_of(row))},
      {"system", folder.write("system.json", system_file_of(row, custom))}};
  if (const Field memory = row["remote_memory"]; !memory.text.empty()) {
    options.push_back({"remote-memory", folder.write("memory.json", json_object_with({}, memory))});
  }
  const workloads::Workload workload = workload_in("program");
  return in_row(row["case"].where, [&] {
    return simulation::simulate(simulation::resolve_settings(options), std::span{&workload, 1})
        .jobs.front();
  });
}

/// As ASTRA-sim counts it: a rank's finish less its compute, on the rank where that is longest.
Time longest_exposed_time(const simulation::JobResult& job) {
  Time longest{};
  for (const auto& rank : job.ranks) longest = std::max(longest, rank.finish - rank.compute);
  return longest;
}

}  // namespace

std::vector<Agreement> agree_with_astra_sim(SuiteRun& run) {
  const auto cases =
      run.measurements.table("astra-sim-cases",
                             {"case", "sound", "congestion", "program", "topology", "npus_count",
                              "bandwidth", "latency", "algorithm", "finish_ns", "exposed_ns"},
                             {"custom", "system", "remote_memory"});
  if (!cases) return {};
  const CsvTable programs = run.measurements.required_table(
      "astra-sim-programs", {"program", "step", "op"},
      {"ranks", "time_us", "size", "flops", "groups", "peer_offset", "tag", "after"});
  std::vector<simulation::JobResult> results(cases->row_count());
  parallel_for(results.size(), run.threads, run.progress, "cases", [&](std::size_t index) {
    results[index] = simulate_astra_sim_case({*cases, index}, programs);
  });

  Agreement sound{
      .key = "astra_sim",
      .title = "ASTRA-sim, where its model is sound",
      .remark =
          "Times recorded from the analytical backends of ASTRA-sim 2 (518bd51). Nothing is fitted "
          "to them. ASTRA-sim rounds each step down by up to 4 ns, which is under 1% of a step.",
      .peer = "ASTRA-sim"};
  Agreement unsound{.key = "astra_sim_errors",
                    .title = "ASTRA-sim's known errors",
                    .remark =
                        "Each case meets one of the errors that the manual lists as Q1 to Q9, so "
                        "no limit applies.",
                    .peer = "ASTRA-sim"};
  for (CsvRow row{*cases, 0}; row.index < results.size(); ++row.index) {
    const bool is_sound = parse_flag(row["sound"]);
    Agreement& agreement = is_sound ? sound : unsound;
    const auto add = [&](std::string figure, Time recorded, Time simulated) {
      agreement.figures.push_back({.name = std::string{row["case"].text},
                                   .figure = std::move(figure),
                                   .recorded = recorded,
                                   .simulated = simulated});
      if (is_sound) agreement.figures.back().limit = scaled(recorded, kAstraSimLimit);
    };
    const Time finish = parse_recorded_time(row["finish_ns"]);
    const Time exposed = parse_recorded_time(row["exposed_ns"]);
    ++agreement.cases;
    add("finish", finish, results[row.index].time());
    // The two are the same figure in a case that has no compute.
    if (is_sound && exposed != finish) {
      add("exposed", exposed, longest_exposed_time(results[row.index]));
    }
  }
  return {std::move(sound), std::move(unsound)};
}

}  // namespace astra::validation
