#include "validation/collectives/curve.hpp"

#include <algorithm>

#include "simulation/collective_timing.hpp"
#include "simulation/run.hpp"
#include "workloads/program_builder.hpp"

namespace astra::validation::curves {

using simulation::Settings;

namespace {

constexpr std::string_view kSendToNext = "sendrecv";

Time time_send_to_next(const Settings& settings, const topologies::Topology& topology,
                       const std::vector<NpuId>& npus, Bytes size) {
  workloads::Workload workload{std::string{kSendToNext}};
  const std::uint32_t ranks = size32(npus);
  for (Rank rank = 0; rank < ranks; ++rank) {
    workloads::ProgramBuilder builder;
    builder.send("send", {(rank + 1) % ranks}, size);
    builder.receive("receive", {(rank + ranks - 1) % ranks}, size);
    builder.add_rank_to(workload);
  }
  const simulation::Job job;
  const simulation::PlacedJob placed{&job, &workload, npus};
  return simulation::run_jobs(settings, topology, {&placed, 1}).jobs[0].time();
}

}  // namespace

Test parse_test(const Field& field) {
  std::vector<std::string_view> names{kSendToNext};
  names.reserve(kCollectiveKinds.size() + 1);
  for (const auto& kind : kCollectiveKinds) names.push_back(kind.name);
  const std::size_t chosen = choose_name(field, names);
  return chosen == 0 ? Test{} : Test{kCollectiveKinds[chosen - 1].value};
}

std::string_view name_of_test(Test test) {
  return test.collective ? name_of(*test.collective, kCollectiveKinds) : kSendToNext;
}

std::vector<NpuId> npus_on(std::uint32_t nodes, std::uint32_t per_node, std::uint32_t node_size) {
  std::vector<NpuId> npus(std::size_t{nodes} * per_node);
  for (std::uint32_t rank = 0; rank < npus.size(); ++rank) {
    npus[rank] = NpuId{(rank / per_node * node_size) + (rank % per_node)};
  }
  return npus;
}

std::vector<double> simulate_test(const Curve& curve, const Settings& settings,
                                  std::span<const Bytes> sizes) {
  std::vector<double> seconds(sizes.size());
  if (const auto kind = curve.test.collective) {
    std::ranges::transform(
        simulation::time_collective(settings, *kind, sizes, curve.npus).rows, seconds.begin(),
        [](const simulation::CollectiveTiming& row) { return to_seconds(row.time); });
    return seconds;
  }
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  std::ranges::transform(sizes, seconds.begin(), [&](Bytes size) {
    return to_seconds(time_send_to_next(settings, *topology, curve.npus, size));
  });
  return seconds;
}

SampleSet predict(const Curve& curve, const Settings& settings) {
  SampleSet set = curve.measured;
  std::vector<Bytes> sizes(set.samples.size());
  std::ranges::transform(set.samples, sizes.begin(), &Sample::size);
  const std::vector<double> seconds = simulate_test(curve, settings, sizes);
  for (std::size_t point = 0; point < sizes.size(); ++point) {
    set.samples[point].predicted = seconds[point];
  }
  return set;
}

SampleSet large_sizes(SampleSet set) {
  std::erase_if(set.samples, [](const Sample& sample) { return sample.size < 64_MiB; });
  return set;
}

}  // namespace astra::validation::curves
