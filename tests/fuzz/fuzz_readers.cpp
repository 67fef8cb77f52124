// libFuzzer targets for our own parsers; ASTRA_FUZZ_TARGET names the one to run. Any input may be
// refused with an InputError. Any other exception, a sanitizer's report or a hang is a finding.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "astra_core/io/csv.hpp"
#include "collectives/msccl/algo.hpp"
#include "search/bandwidth/libra/layers.hpp"
#include "search/bandwidth/problem/constraints.hpp"
#include "search/overlay/files/files.hpp"
#include "search/sweep/values.hpp"
#include "simulation/settings/resolve.hpp"
#include "simulation/storage/files/scenario_file.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "validation/collectives/nccl_tests_log.hpp"
#include "workloads/census.hpp"
#include "workloads/pipeline/table_file.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra {

using namespace topologies;
using namespace workloads;
using namespace simulation;

namespace {

using testing::refusal;
using testing::Scratch;

/// Larger clusters are legal, and would only slow the search.
constexpr double kMostFuzzedNpus = 512;

void examine_workload(const WorkloadFiles& files) {
  Warnings warnings;
  const Workload workload = read_workload(files, {8, {2, 4}}, 1, warnings);
  if (size32(workload.ranks) > kMostFuzzedNpus) return;
  static_cast<void>(take_census(workload));
  check_matching(workload);
}

void examine_network(const NetworkSpec& spec) {
  double npus = 1;
  for (const DimensionSpec& dimension : spec.dimensions) npus *= dimension.size;
  if (npus > kMostFuzzedNpus) return;
  const auto topology = build_topology(spec, 1);
  Route route;
  topology->route(NpuId{0}, NpuId{topology->npu_count() - 1}, route);
  for (const Hop& hop : route.hops) {
    if (topology->link(hop.link).bandwidth == Bandwidth{}) throw std::logic_error{"a dead link"};
  }
  static_cast<void>(topology->diameter());
  std::vector<NpuId> group;
  for (std::uint32_t npu = 0; npu < topology->npu_count(); npu += 3) group.push_back(NpuId{npu});
  topology->route_all_pairs(group, route);
}

/// The first half is rank 0 and the second rank 1, so that files are compared and matched too.
void fuzz_chakra(std::string_view input, const Scratch& scratch) {
  scratch.write("w.0.et", input.substr(0, input.size() / 2));
  scratch.write("w.1.et", input.substr(input.size() / 2));
  const std::string groups = scratch.write("w.json", R"({"1":[0,1],"2":[1],"3":[1,0],"4":[0]})");
  refusal([&] { examine_workload({scratch.path("w.0.et"), groups, 4}); });
  examine_workload({scratch.path("w"), groups});
}

/// What follows a zero byte is a second rank, so that ranks are matched too.
void fuzz_profile(std::string_view input, const Scratch& scratch) {
  const std::size_t cut = std::min(input.find('\0'), input.size());
  const std::string first = scratch.write("rank0.json", input.substr(0, cut));
  scratch.write("rank1.json", input.substr(std::min(cut + 1, input.size())));
  refusal([&] { examine_workload({.path = first, .replicate = 8}); });
  examine_workload({scratch.folder()});
}

void fuzz_graph(std::string_view input, const Scratch& scratch) {
  examine_workload({.path = scratch.write("graph.json", input), .replicate = 2});
}

void fuzz_text(std::string_view input, const Scratch& scratch) {
  examine_workload({.path = scratch.write("w.txt", input), .passes = 2});
}

void fuzz_network(std::string_view input, const Scratch& scratch) {
  // An ns-3 configuration names another file, and the fuzzer must not read outside its folder.
  if (is_ns3_configuration(input) && input.find('/') != std::string_view::npos) return;
  scratch.write("links", "2 0 1\n0 1 400Gbps 1us 0\n");
  Warnings warnings;
  examine_network(read_network(scratch.write("network", input), warnings));
}

/// Settings name other files, and the search must stay in its folder. "GB/s" is let through.
bool may_leave_folder(std::string_view input) {
  for (std::size_t at = input.find('/'); at < input.size(); at = input.find('/', at + 1)) {
    if (at == 0 || std::string_view{"BbP"}.find(input[at - 1]) == std::string::npos) return true;
  }
  return input.find("..") < input.size() || input.find('\\') < input.size();
}

void fuzz_settings(std::string_view input, const Scratch& scratch) {
  if (may_leave_folder(input)) return;
  const std::string path = scratch.write("settings", input);
  const std::string network =
      scratch.write("network.csv", "src,dst,bandwidth_GBps,latency_ns\n0,1,1,1\n1,0,1,1");
  for (const std::string flag : {"cluster", "scenario", "system", "remote-memory"}) {
    std::vector<Option> options{{flag, path}};
    if (flag == "system" || flag == "remote-memory") options.push_back({"network", network});
    refusal([&] {
      const Settings settings = resolve_settings(options);
      static_cast<void>(to_scenario(settings));
      examine_network(settings.cluster.network);
    });
  }
}

/// Every cell goes to every parser of quantities.
void fuzz_table(std::string_view input, const Scratch& /*scratch*/) {
  const CsvTable table{input, "table", std::to_array<std::string_view>({"src"})};
  for (std::size_t row = 0; row < std::min<std::size_t>(table.row_count(), 4); ++row) {
    for (std::size_t column = 0; column < std::min<std::size_t>(table.header().size(), 6);
         ++column) {
      const Field field = table.field(row, column);
      if (field.text.empty()) continue;
      static_cast<void>(csv_cell(field.text));
      refusal([&] { return format_count(parse_integer(field, 0, INT64_MAX)); });
      refusal([&] { return parse_share(field); });
      refusal([&] { return parse_flop_rate(field); });
      refusal([&] { return format_size(parse_size(field)); });
      refusal([&] { return format_time(parse_time(field)); });
      refusal([&] { return format_time(parse_time_in(field, 1ns)); });
      refusal([&] { return format_bandwidth(parse_bandwidth(field)); });
      refusal([&] { return format_bandwidth(parse_bandwidth_in(field, 1_GBps)); });
    }
  }
}

void fuzz_silos(std::string_view input, const Scratch& scratch) {
  Warnings warnings;
  static_cast<void>(search::overlay::read_silo_network(scratch.write("silos", input), warnings));
}

void fuzz_log(std::string_view input, const Scratch& /*scratch*/) {
  Warnings warnings;
  for (const validation::curves::LoggedTest& test :
       validation::curves::read_nccl_tests_log(input, "log", warnings)) {
    static_cast<void>(test.ranks_by_bus_factor({CollectiveKind::all_reduce}));
  }
}

/// The small grammars of flags: constraints, loops and ranges.
void fuzz_expression(std::string_view input, const Scratch& /*scratch*/) {
  const search::bandwidth::Problem problem{.names = {"node", "rail"},
                                           .cost = search::bandwidth::Linear{{2, 3}}};
  const std::string text{input};
  refusal([&] { return search::bandwidth::parse_constraints({&text, 1}, problem, std::nullopt); });
  refusal(
      [&] { return search::bandwidth::parse_loop(input, search::bandwidth::kLayerVocabulary); });
  search::sweep::Values values;
  values.add_value_or_range({input, "range"});
  static_cast<void>(values[values.size() - 1]);
}

void fuzz_msccl(std::string_view input, const Scratch& /*scratch*/) {
  static_cast<void>(collectives::msccl::verify(collectives::msccl::read_algo(input, "algo.xml")));
}

void fuzz_storage(std::string_view input, const Scratch& scratch) {
  if (may_leave_folder(input)) return;
  static_cast<void>(simulation::storage::parse_scenario(input, scratch.path("scenario")));
}

void fuzz_model(std::string_view input, const Scratch& scratch) {
  Warnings warnings;
  static_cast<void>(flops_per_token(read_model(scratch.write("config.json", input), warnings), 64));
}

void fuzz_schedule(std::string_view input, const Scratch& /*scratch*/) {
  static_cast<void>(parse_pipeline_table(input, "schedule.csv"));
}

using FuzzTarget = void (*)(std::string_view, const Scratch&);

constexpr auto kFuzzTargets = std::to_array<Named<FuzzTarget>>({
    {"chakra", fuzz_chakra},
    {"profile", fuzz_profile},
    {"graph", fuzz_graph},
    {"text", fuzz_text},
    {"network", fuzz_network},
    {"settings", fuzz_settings},
    {"table", fuzz_table},
    {"silos", fuzz_silos},
    {"log", fuzz_log},
    {"expression", fuzz_expression},
    {"msccl", fuzz_msccl},
    {"storage", fuzz_storage},
    {"model", fuzz_model},
    {"schedule", fuzz_schedule},
});

FuzzTarget chosen_target() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
  const char* const name = std::getenv("ASTRA_FUZZ_TARGET");
  return parse_choice({name == nullptr ? "" : name, "ASTRA_FUZZ_TARGET"}, kFuzzTargets);
}

}  // namespace
}  // namespace astra

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const astra::FuzzTarget target = astra::chosen_target();
  static const astra::testing::Scratch scratch;
  astra::testing::refusal([&] { target({reinterpret_cast<const char*>(bytes), size}, scratch); });
  return 0;
}
