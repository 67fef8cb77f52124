// Groups whose members differ only in speed, played as one rank each.

#include "simulation/lowering/gangs.hpp"

#include <sstream>

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "astra_core/random.hpp"
#include "simulation/load_job.hpp"
#include "simulation/reduce.hpp"
#include "simulation/settings/resolve.hpp"
#include "tests/simulation/setups.hpp"

namespace astra::testing {

using namespace backends;
using namespace topologies;
using namespace workloads;
using namespace simulation;

namespace {

/// A small model on DGX H100 nodes, changed by words of the form KEY=VALUE.
Settings gang_settings(const std::string& changes) {
  std::vector<Option> options{{"cluster", "dgx-h100"}, {"threads", "1"}};
  std::istringstream words{
      "workload=llama3-8b model.layers=8 model.hidden=2048 model.feed_forward=4096 model.heads=16 "
      "model.vocabulary=4096 plan.seq_len=4096 plan.micro_batch=1 plan.cp=1 plan.recompute=none " +
      changes};
  for (std::string word; words >> word;) options.push_back({"set", word});
  return resolve_settings(options);
}

ExecutionGraph graph_of(const Settings& settings) {
  const auto topology = build_topology(settings.cluster.network, settings.seed);
  Warnings warnings;
  Placer placer{*topology, settings.seed};
  const LoadedJob loaded = load_job(settings, settings.jobs[0], *topology, placer, warnings);
  const PlacedJob job{
      settings.jobs.data(), &loaded.workload,
      place_job(placer, settings.jobs[0], loaded.workload, loaded.planned(), warnings)};
  return lower(settings, *topology, {&job, 1}, warnings).graph;
}

std::string random_gang_step(Random& random) {
  const auto any = [&](auto... items) {
    return std::array{items...}[random.below(sizeof...(items))];
  };
  const int tp = any(2, 4, 8);
  const int pp = any(1, 2, 2, 4);
  const int dp = any(1, 2, 2);
  return fmt::format(
      "npus={} seed={} plan.tp={} plan.pp={} plan.dp={} plan.vpp={} plan.global_batch={} "
      "plan.zero={} plan.overlap_tensor={} plan.overlap_gradients={} backend={} {}",
      tp * pp * dp, random.below(1000), tp, pp, dp, pp == 1 ? 1 : any(1, 2), dp * any(4, 8),
      any(0, 1, 1, 2, 3), any(true, false), any(true, false), any("flow", "flow", "analytical"),
      any("speed_spread=2%", "speed_spread=5%", "speed_spread=20%", "slow_npus=1=0.5"));
}

TEST(Gangs, EndEachMemberWithinATenthOfAPerCentOfTheFullRun) {
  int folded = 0;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random{seed, 3};
    const std::string step = random_gang_step(random);
    SCOPED_TRACE(step);
    const Settings settings = gang_settings(step);
    const ExecutionGraph graph = graph_of(settings);
    const auto gangs = fold_into_gangs(graph, traits_of(settings.backend).shares_links);
    if (!gangs) continue;
    ++folded;
    const Regions regions{gangs->graph, traits_of(settings.backend).shares_links,
                          [&] { return make_network(settings.backend, gangs->graph.fabric); }};

    const Outcome quick = play(gangs->graph, *make_network(settings.backend, gangs->graph.fabric),
                               {.regions = &regions});
    const Outcome full = play(graph, *make_network(settings.backend, graph.fabric));

    for (std::uint32_t rank = 0; rank < graph.ranks.size(); ++rank) {
      const MemberTimes& member =
          quick.members[(gangs->symmetry.ranks.of[rank] * gangs->graph.gangs.members) +
                        gangs->place_in_gang[rank]];
      EXPECT_NEAR(to_seconds(member.finish) / to_seconds(full.ranks[rank].finish), 1, 1e-3);
      EXPECT_NEAR(to_seconds(member.compute) / to_seconds(full.ranks[rank].compute), 1, 1e-6);
    }
  }
  EXPECT_GE(folded, 15);
}

TEST(Gangs, AreNotFormedWhereMembersTakeUnlikeRoutes) {
  const std::string step = "npus=32 plan.tp=8 plan.pp=2 plan.global_batch=8 speed_spread=5% ";
  EXPECT_TRUE(fold_into_gangs(graph_of(gang_settings(step)), true));
  for (const char* change :
       {"cluster.slow_links=0:rail.leaf0=0.3", "placement=random", "slow_npus=3=0.5@1ms..2ms"}) {
    EXPECT_FALSE(fold_into_gangs(graph_of(gang_settings(step + change)), true)) << change;
  }
}

TEST(Gangs, KeepEachMembersLeadAcrossAMessage) {
  // Ranks 0 and 1 meet, compute for 100 and 200 ns, and send for 1,000 to ranks 2 and 3. Those
  // compute for 400 and 100 ns, and meet at 1,500 ns. At their slowest pace it would be 1,600.
  Settings settings = cluster_of({dimension(Shape::switched, 2), dimension(Shape::switched, 2)});
  settings.grain = Grain::phases;
  settings.slow_npus = {{NpuId{1}, 0.5}, {NpuId{2}, 0.25}};
  constexpr std::uint32_t kRounds = 1'000'000;
  const Workload workload = workload_of(4, {{0, 1}, {2, 3}}, [](ProgramBuilder& rank, Rank number) {
    const auto meet = [&](std::uint32_t after) {
      return rank.collective("meet", CollectiveKind::barrier, {}, 1 + (number / 2), {after});
    };
    // Many rounds of 1 ns, so that the run is long enough for gangs.
    const auto rounds = [&](std::uint32_t after) {
      const auto first = rank.compute("round", 1ns, {after});
      return rank.close_loop(first, kRounds, {meet(first)});
    };
    if (number < 2) {
      rank.send("data", {number + 2}, 1000_B, {rank.compute("tail", 100ns, {rounds(kNone)})});
    } else {
      rounds(meet(rank.compute("head", 100ns, {rank.receive("data", {number - 2}, 1000_B)})));
    }
  });

  const Result result = run(settings, workload);

  EXPECT_EQ(result.gang_size, 2);
  const std::vector<RankResult>& ranks = result.jobs[0].ranks;
  EXPECT_EQ(ranks[0].finish, (kRounds * 2ns) + 1100ns);
  EXPECT_EQ(ranks[1].finish, (kRounds * 2ns) + 1200ns);
  EXPECT_EQ(ranks[3].finish, (kRounds * 6ns) + 1500ns);
  EXPECT_EQ(ranks[3].compute, (kRounds * 1ns) + 100ns);
  EXPECT_EQ(ranks[2].compute, (kRounds * 4ns) + 400ns);
}

}  // namespace
}  // namespace astra::testing
