#include "validation/collectives/user_curves.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/files/other_tools.hpp"
#include "validation/collectives/nccl_tests_log.hpp"
#include "validation/collectives/profile_curves.hpp"
#include "validation/collectives/systems.hpp"

namespace astra::validation::curves {

using simulation::Option;

namespace {

/// A first dimension that is larger joins several hosts, as in a rack of NVLink.
constexpr std::uint32_t kMostNpusOfHost = 16;
/// A curve may have no more ranks, since a fit simulates each point hundreds of times.
constexpr std::uint32_t kMostRanksToFit = 16384;

/// What a file says of a curve.
struct Reported {
  LoggedTest log;
  std::uint32_t npus = 0;  ///< The count that a table gives; 0 if it does not say.
  bool is_table = false;
  std::vector<Rank> group;  ///< For a profile's curve, its communicator's ranks in the job.
};

void read_table(const MeasuredFile& file, std::vector<Reported>& all, Warnings& warnings) {
  constexpr std::array<std::string_view, 2> kColumns{"size_bytes", "time_ns"};
  constexpr std::array<std::string_view, 4> kOptional{"collective", "gpus", "ranks", "npus"};
  const CsvTable table{file.text, file.path, kColumns, kOptional};
  std::map<std::pair<std::optional<Test>, std::uint32_t>, std::size_t> curves;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const CsvRow cells{table, row};
    Reported curve{.log = {.where = cells["size_bytes"].where}, .is_table = true};
    if (!cells["collective"].text.empty()) curve.log.test = parse_test(cells["collective"]);
    for (const std::string_view column : std::span{kOptional}.subspan(1)) {
      if (cells[column].text.empty()) continue;
      curve.npus = static_cast<std::uint32_t>(parse_integer(cells[column], 2, kMaxNpus));
    }
    const Sample sample{.size = parse_size(cells["size_bytes"]),
                        .measured = 1e-9 * parse_measured(cells["time_ns"])};
    if (sample.size == Bytes{}) {
      warnings.add(WarningCode::ignored, fmt::format("{}: a row of size 0 is omitted", file.path));
      continue;
    }
    const auto [entry, is_new] = curves.try_emplace({curve.log.test, curve.npus}, all.size());
    if (is_new) all.push_back(std::move(curve));
    all[entry->second].log.samples.push_back(sample);
  }
}

void read_profiles(const MeasuredFile& file, std::vector<Reported>& all, Warnings& warnings) {
  ProfileCurves profile = read_profile_curves(file.profiles, file.path, warnings);
  for (auto& [kind, ranks, samples] : profile.curves) {
    Reported& curve = all.emplace_back(Reported{.group = std::move(ranks)});
    curve.log.where = {file.path};
    curve.log.test = Test{kind};
    curve.log.gpu = profile.gpu;
    curve.log.samples = std::move(samples);
  }
}

std::vector<Reported> read_files(std::span<const MeasuredFile> files, Warnings& warnings) {
  std::vector<Reported> all;
  for (const MeasuredFile& file : files) {
    if (!file.profiles.empty()) {
      read_profiles(file, all, warnings);
      continue;
    }
    const std::size_t before = all.size();
    for (LoggedTest& log : read_nccl_tests_log(file.text, file.path, warnings)) {
      all.push_back({std::move(log)});
    }
    const std::string text = fold_case(file.text);
    const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
    if (all.size() == before && !has("algbw ") && has("size") && has("time")) {
      read_table(file, all, warnings);
    }
    if (all.size() == before) {
      simulation::refuse_other_tools_file(file.path, file.text);
      throw InputError{
          {file.path},
          "has no measured times",
          "give a PyTorch profile, the output of nccl-tests, a table with the columns "
          "size_bytes and time_ns, or one of training runs with a column seconds_per_step"};
    }
  }
  return all;
}

/// GPUs of one generation differ in their memory, and in the rate and the reach of their NVLink.
std::string_view preset_for_gpu(std::string_view gpu, collectives::nccl::Generation generation) {
  const std::string name = fold_case(gpu);
  const auto is_a = [&](std::string_view model) { return name.find(model) != std::string::npos; };
  if (is_a("gb200")) return "gb200-nvl72";
  if (is_a("gb300")) return "gb300-nvl72";
  if (is_a("h800")) return "hgx-h800";
  if (is_a("h200") && !is_a("gh200")) return "dgx-h200";
  return preset_with(generation);
}

void choose_cluster(std::span<const Reported> all, std::vector<Option>& options,
                    Warnings& warnings) {
  const auto names_one = [](const Option& option) {
    return option.flag == "cluster" || option.flag == "network" || option.flag == "scenario";
  };
  if (std::ranges::any_of(options, names_one)) return;
  for (const Reported& curve : all) {
    if (const auto generation = collectives::nccl::generation_named(curve.log.gpu)) {
      options.insert(options.begin(),
                     {"cluster", std::string{preset_for_gpu(curve.log.gpu, *generation)}});
      warnings.add(WarningCode::assumed,
                   fmt::format("no cluster is given, so the fit starts from {}, for the log's {}",
                               options.front().text, excerpt(curve.log.gpu)));
      return;
    }
  }
}

Test test_of(const Reported& curve, std::optional<Test> given, Warnings& warnings) {
  if (curve.log.test && given && given != curve.log.test) {
    warnings.add(WarningCode::ignored,
                 fmt::format("{} says that it measured {}, so --collective is not used for it",
                             curve.log.where.file, name_of_test(*curve.log.test)));
  }
  if (curve.log.test) return *curve.log.test;
  if (given) return *given;
  if (!curve.is_table) {
    throw InputError{curve.log.where, "the log does not say which collective this is",
                     "name it, as in --collective all-gather"};
  }
  warnings.add(WarningCode::assumed,
               fmt::format("{} is taken for an all-reduce; --collective names another",
                           curve.log.where.file));
  return {CollectiveKind::all_reduce};
}

/// Each host is a node. A rank takes its device's place there, unless the launcher has numbered
/// every device 0.
std::vector<NpuId> npus_of_hosts(const LoggedTest& log, std::uint32_t node_size) {
  std::map<std::string_view, std::pair<std::uint32_t, std::uint32_t>> hosts;  // Node, and ranks.
  std::vector<NpuId> in_order;
  std::vector<NpuId> by_device;
  for (const LoggedTest::Rank& rank : log.ranks) {
    auto& [node, ranks] = hosts.try_emplace(rank.host, size32(hosts), 0).first->second;
    if (ranks == node_size) {
      throw InputError{log.where,
                       fmt::format("host {} has more ranks than the {} NPUs of the cluster's node",
                                   excerpt(rank.host), node_size),
                       "give a cluster whose first dimension is as large as a host"};
    }
    in_order.push_back(NpuId{(node * node_size) + ranks++});
    if (rank.device < node_size) by_device.push_back(NpuId{(node * node_size) + rank.device});
  }
  const std::set<NpuId> distinct{by_device.begin(), by_device.end()};
  return distinct.size() == in_order.size() ? by_device : in_order;
}

std::vector<NpuId> npus_of(const Reported& curve, Test test, const simulation::Settings& settings) {
  const std::vector<topologies::DimensionSpec>& dimensions = settings.cluster.network.dimensions;
  const LoggedTest& log = curve.log;
  if (!curve.group.empty()) {
    std::vector<NpuId> npus(curve.group.size());
    std::ranges::transform(curve.group, npus.begin(), [](Rank rank) { return NpuId{rank}; });
    return npus;
  }
  if (!log.ranks.empty() && dimensions.size() > 1 && dimensions.front().size <= kMostNpusOfHost) {
    return npus_of_hosts(log, dimensions.front().size);
  }
  std::uint32_t count = curve.is_table ? curve.npus : size32(log.ranks);
  if (count == 0) count = log.ranks_by_bus_factor(test).value_or(settings.npus);
  if (count == 0 && !curve.is_table) {
    throw InputError{log.where, "the log does not say how many ranks took part",
                     "give their number with --npus"};
  }
  if (count == 0)
    count = topologies::build_topology(settings.cluster.network, settings.seed)->npu_count();
  return npus_on(1, count, count);
}

}  // namespace

UserCurves read_user_curves(std::span<const MeasuredFile> files, std::vector<Option> options,
                            std::optional<Test> test, Warnings& warnings) {
  const std::vector<Reported> all = read_files(files, warnings);
  choose_cluster(all, options, warnings);
  UserCurves user{simulation::resolve_settings(options)};
  options.push_back({"npus", "auto"});
  user.unsized = simulation::resolve_settings(options).cluster;
  user.curves.reserve(all.size());
  for (const Reported& reported : all) {
    Curve curve{.test = test_of(reported, test, warnings),
                .settings = user.settings,
                .where = reported.log.where};
    curve.npus = npus_of(reported, curve.test, user.settings);
    if (curve.npus.size() < 2) {
      throw InputError{reported.log.where, "one rank alone has nothing to send",
                       "measure on at least two"};
    }
    if (curve.npus.size() > kMostRanksToFit) {
      throw InputError{
          reported.log.where,
          fmt::format("{} ranks are more than the {} that a fit takes",
                      format_count(std::ssize(curve.npus)), format_count(kMostRanksToFit)),
          "measure on fewer; the constants hold for a cluster of any size"};
    }
    topologies::NetworkSpec& network = curve.settings.cluster.network;
    const std::uint32_t needed = index_of(std::ranges::max(curve.npus)) + 1;
    if (needed > topologies::build_topology(network, user.settings.seed)->npu_count()) {
      topologies::resize_network(network, needed);
    }
    const std::filesystem::path path{reported.log.where.file};
    curve.measured = {.name = fmt::format("{} on {}", name_of_test(curve.test), curve.npus.size()),
                      .samples = reported.log.samples,
                      .remark = path.filename().string()};
    user.curves.push_back(std::move(curve));
  }
  return user;
}

}  // namespace astra::validation::curves
