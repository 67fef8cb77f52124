// What a forecast takes from the cluster and from the engine.

#include "simulation/forecast/forecast.hpp"

#include <cmath>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include <gmock/gmock.h>

#include "simulation/forecast/expected_run.hpp"
#include "simulation/forecast/power.hpp"
#include "simulation/settings/resolve.hpp"
#include "simulation/simulate.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"

namespace astra::simulation::forecast {

using namespace workloads;

namespace {

using astra::testing::refusal;
using ::testing::Contains;
using ::testing::HasSubstr;

/// Two servers of eight NPUs, each with a link of 1 GB/s to the one switch of its rail.
constexpr std::string_view kTwoServers = R"(
npu: {peak_flops: 100 TFLOP/s, power: 400 W, idle_power: 100 W, host_bandwidth: 50 GB/s}
network:
  - {name: inside, topology: switch, size: 8, bandwidth: 100 GB/s, latency: 0 us}
  - {name: rail, topology: switch, size: 2, bandwidth: 1 GB/s, latency: 0 us}
storage: {bandwidth: 10 GB/s}
)";
constexpr std::string_view kOneSecond =
    R"({"workload_graph": [{"Id": 1, "Name": "work", "NodeType": "COMP_NODE", "runtime": 1000000}]})";
/// Between two NPUs, each sends all of it.
constexpr std::string_view kOnlyTraffic = R"({"workload_graph": [{"Id": 1, "Name": "sum",
  "NodeType": "COMM_COLL_NODE", "comm_type": "ALL_REDUCE", "comm_size": "2GB"}]})";

class Forecasts : public ::testing::Test {
 protected:
  using Changes = std::vector<std::string>;

  static Settings settings_with(std::vector<Option> options, const Changes& changes) {
    for (const std::string& change : changes) options.push_back({"set", change});
    return resolve_settings(options);
  }

  /// A day of steps of 1 s, with checkpoints of 10 GB an NPU.
  Settings trace_settings(const Changes& changes, std::string_view graph = kOneSecond,
                          std::string ranks = "16") const {
    return settings_with({{"workload", scratch_.write("step.json", graph)},
                          {"replicate", std::move(ranks)},
                          {"cluster", scratch_.write("cluster.yml", kTwoServers)},
                          {"days", "1"},
                          {"runs", "2"},
                          {"checkpoint-size", "160GB"}},
                         changes);
  }

  RunModel of_trace(const Changes& changes) const {
    return make_forecast(trace_settings(changes)).model;
  }

  /// Two NPUs, whose step is 2 s of traffic on their one link each.
  RunModel of_traffic(Changes changes) const {
    changes.emplace_back("cluster.network.inside.size=1");
    return make_forecast(trace_settings(changes, kOnlyTraffic, "2")).model;
  }

  static Settings model_settings(const Changes& changes) {
    return settings_with({{"workload", "llama3-8b"},
                          {"set", "model.layers=2"},
                          {"cluster", "dgx-h100"},
                          {"npus", "32"},
                          {"tp", "8"},
                          {"global-batch", "4"},
                          {"runs", "20"}},
                         changes);
  }

  astra::testing::Scratch scratch_;
};

void expect_cost(const CheckpointCost& cost, const CheckpointCost& expected) {
  EXPECT_NEAR(cost.stall, expected.stall, 1e-6);
  EXPECT_NEAR(cost.lag, expected.lag, 1e-6);
  EXPECT_NEAR(cost.read, expected.read, 1e-6);
}

// Each checkpoint has 1 s of overhead, and 0.2 s on the host link.
TEST_F(Forecasts, ACheckpointTakesWhatItsNarrowestResourceAllows) {
  expect_cost(of_trace({"forecast.checkpoint=blocking"}).checkpoint, {17.2, 0, 16.2});
  expect_cost(
      of_trace({"forecast.checkpoint=blocking", "cluster.storage.bandwidth=1TB/s"}).checkpoint,
      {11.2, 0, 10.2});
  expect_cost(of_trace({"cluster.storage.read_bandwidth=5GB/s"}).checkpoint, {1.2, 16, 32.2});

  const RunModel local =
      of_trace({"forecast.checkpoint=local", "cluster.storage.disk_bandwidth=20GB/s"});
  expect_cost(local.checkpoint, {1.2, 4, 4.2});
  expect_cost(local.durable.cost, {1, 16, 16.2});
  expect_cost(of_trace({"forecast.checkpoint=neighbour"}).checkpoint, {1.2, 10, 10.2});
}

TEST_F(Forecasts, TheUsualDisksServeEachNpuAlikeWhateverAServersSize) {
  // 10 GB at 1.25 GB/s; and two NPUs' 20 GB at 20 GB/s.
  const std::string local = "forecast.checkpoint=local";
  EXPECT_NEAR(of_trace({local}).checkpoint.lag, 8, 1e-6);
  EXPECT_NEAR(of_trace({local, "cluster.server_npus=2"}).checkpoint.lag, 8, 1e-6);
  EXPECT_NEAR(of_trace({local, "cluster.server_npus=2", "cluster.storage.disk_bandwidth=20GB/s"})
                  .checkpoint.lag,
              1, 1e-6);
}

TEST_F(Forecasts, ANeighbourIsInAnotherServerWhereverTheRanksAre) {
  // Each NPU's 10 GB cross its own link of 1 GB/s.
  for (const std::string placement : {"placement=spread", "placement=random"}) {
    EXPECT_NEAR(of_trace({"forecast.checkpoint=neighbour", placement}).checkpoint.lag, 10, 1e-6)
        << placement;
  }
}

TEST_F(Forecasts, ARestartUnderLoraReadsTheFrozenWeightsToo) {
  const double layer = (2.5 * 4096 * 4096) + (3.0 * 4096 * 14'336);
  const double frozen = 2 * ((2.0 * 128'256 * 4096) + (2 * layer));
  const Forecast forecast = make_forecast(model_settings(
      {"forecast.days=1", "plan.lora_rank=16", "cluster.storage.bandwidth=0.1GB/s"}));
  const auto adapters = static_cast<double>(forecast.checkpoint_bytes.count);
  EXPECT_NEAR(forecast.model.checkpoint.lag, adapters / 1e8, 1e-3);
  // The host links and the gather add some milliseconds.
  EXPECT_NEAR(forecast.model.checkpoint.read, (frozen + adapters) / 1e8, 0.1);
}

TEST_F(Forecasts, WithEnoughSparesNoReplicaIsDropped) {
  const Forecast forecast =
      make_forecast(model_settings({"forecast.days=30", "run.failure_rate=10",
                                    "forecast.policy=shrink", "forecast.spares=enough"}));
  EXPECT_EQ(forecast.lost[index_of(Loss::fewer_replicas)], 0);
  EXPECT_EQ(forecast.lost[index_of(Loss::repair)], 0);
  EXPECT_GE(forecast.spare_npus, 8);
  EXPECT_THAT(forecast.warnings.list(), ::testing::Not(Contains(HasSubstr("spare"))));
}

TEST_F(Forecasts, CheckpointsDataAndCollectivesContend) {
  // The link carries the all-reduce's 2 GB and the checkpoint's 1 GB.
  expect_cost(of_traffic({"forecast.checkpoint_size=2GB"}).checkpoint, {1.02 + 1, 1, 1.02});
  EXPECT_NEAR(of_traffic({"forecast.data_per_step=2GB"}).loading_slowness, 1.5, 1e-6);

  // Storage serves 5 GB of data within a step, but needs 1.4 s for that and a checkpoint of 9 GB.
  const RunModel both = of_trace({"forecast.data_per_step=5GB", "forecast.checkpoint_size=9GB"});
  EXPECT_EQ(both.loading_slowness, 1);
  EXPECT_NEAR(both.checkpoint.stall, 1 + (9.0 / 16 / 50) + 0.4, 1e-6);
}

TEST_F(Forecasts, GivenTimesReplaceWhatWouldBeWorkedOut) {
  const RunModel model =
      of_trace({"run.failure_rate=365", "run.checkpoint_time=7s", "run.restart_time=9s"});
  expect_cost(model.checkpoint, {7, 0, 0});
  EXPECT_EQ(model.detection + model.swap + model.launch, 9);
  EXPECT_DOUBLE_EQ(model.failure_rate(), 16 / kDay);
  EXPECT_THAT(model.slow.per_second, ::testing::Each(0));
  expect_cost(of_trace({"run.checkpoint_time=7s"}).checkpoint, {7, 0, 16.2});
}

TEST_F(Forecasts, TheEngineSaysWhatASlowPartCosts) {
  const SlowModel computing = of_trace({}).slow;
  EXPECT_NEAR(computing.slowness[1], 1 / 0.8, 1e-9);
  EXPECT_EQ(computing.slowness[2], 1);
  const SlowModel sending = of_traffic({"cluster.faults.flap.speed=25%"}).slow;
  EXPECT_EQ(sending.slowness[1], 1);
  EXPECT_NEAR(sending.slowness[2], 4, 1e-9);
  EXPECT_DOUBLE_EQ(sending.per_second[index_of(SlowKind::npu_link)], 4 * 0.1 / kYear);
}

TEST_F(Forecasts, PartsAreCountedFromTheCluster) {
  const Forecast optical = make_forecast(trace_settings({}));
  EXPECT_THAT(optical.parts, ::testing::ElementsAre(16, 16, 2, 16, 32, 8, 16));
  const RunModel copper = of_trace({"cluster.network.rail.cabling=copper"});
  EXPECT_NEAR((optical.model.failure_rate() - copper.failure_rate()) * kYear, 32 * 0.00136, 1e-12);
}

TEST(FailureRates, GiveLlama3sCountsOnItsCluster) {
  // 16,384 GPUs in three tiers of 64-port switches, for 54 days.
  constexpr ByFailure kParts{16'384, 16'384, 2048, 16'384, 98'304, 1280, 16'384};
  ByFailure counts{};
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    counts[kind] = std::round(Fleet{}.failure_rates[kind] * kParts[kind] * 54 / 365);
  }
  EXPECT_THAT(counts, ::testing::ElementsAre(177, 91, 46, 7, 20, 15, 63));
}

TEST_F(Forecasts, ARackOfOneDomainIsReplacedWholeOnceItsIdleTraysAreGone) {
  const Changes racks{"cluster=gb200-nvl72", "npus=128", "plan.global_batch=16", "plan.tp=8"};
  const Settings settings = settings_with(
      {{"workload", "llama3-8b"}, {"set", "model.layers=2"}, {"runs", "1"}, {"days", "1"}}, racks);
  const RepairModel repair = make_forecast(settings).model.repair;
  EXPECT_EQ(repair.units, 2);
  EXPECT_EQ(repair.unit_npus, 72);
  EXPECT_EQ(repair.idle_servers, (72 - repair.unit_ranks) / 4);
}

TEST_F(Forecasts, AModelsCheckpointHasFourteenBytesAParameter) {
  // Embeddings twice; and in each layer, attention, the feed-forward block and two norms.
  const double layer = (2.5 * 4096 * 4096) + (3.0 * 4096 * 14'336) + (2 * 4096);
  const double parameters = (2.0 * 128'256 * 4096) + (2 * layer) + 4096;
  const Forecast forecast = make_forecast(model_settings({"forecast.days=1"}));
  EXPECT_EQ(forecast.checkpoint_bytes.count, 14 * parameters);
  EXPECT_NEAR(forecast.model.checkpoint.lag, 14 * parameters / (32 * 125e6), 1e-3);
  // Replicas that each hold the whole optimiser have more to gather after they have read.
  EXPECT_GT(make_forecast(model_settings({"forecast.days=1", "plan.zero=0"})).model.checkpoint.read,
            forecast.model.checkpoint.read);
}

TEST_F(Forecasts, AgreeWithTheFormulaOfSimulate) {
  const Settings settings = model_settings({"run.tokens=1e11", "run.failure_rate=100",
                                            "run.checkpoint_time=1min", "run.restart_time=10min"});
  const Result step = simulate(settings);
  const JobResult& job = step.jobs.front();
  const RunWithFailures& daly = *job.model->run.with_failures;
  const Forecast forecast = make_forecast(settings);
  EXPECT_NEAR(forecast.model.interval / daly.checkpoint_interval_seconds, 1, 0.001);
  EXPECT_NEAR(forecast.goodput.mean, daly.goodput, 0.015);
  const ExpectedRun expected =
      expected_run(settings, job.model->planned, step.network_in_use, job.time());
  EXPECT_NEAR(expected.days / daly.length.days, 1, 0.005);
}

TEST_F(Forecasts, ShrinkByWholeReplicasAndSayWhatWouldWinMost) {
  const Changes failing{"forecast.days=30", "run.failure_rate=10", "forecast.repair_time=12h"};
  const auto with = [&](Changes more) {
    more.insert(more.begin(), failing.begin(), failing.end());
    return make_forecast(model_settings(more));
  };
  const Forecast shrunk = with({"forecast.policy=shrink"});
  EXPECT_EQ(shrunk.model.shrink.parts, 4);
  EXPECT_EQ(shrunk.model.shrink.most_dropped, 2);

  const Forecast waiting = with({"forecast.policy=wait"});
  EXPECT_GT(shrunk.goodput.mean, waiting.goodput.mean + 0.1);
  EXPECT_NEAR(std::accumulate(waiting.lost.begin(), waiting.lost.end(), waiting.goodput.mean), 1,
              1e-9);
  // A remedy's settings give what it promises.
  ASSERT_FALSE(waiting.remedies.empty());
  EXPECT_THAT(waiting.remedies.front().change, HasSubstr("spare NPUs"));
  for (const Remedy& remedy : waiting.remedies) {
    Changes changes = remedy.settings;
    changes.insert(changes.begin(), "forecast.policy=wait");
    EXPECT_NEAR(with(changes).goodput.mean - waiting.goodput.mean, remedy.goodput_gain, 1e-9);
  }
}

TEST_F(Forecasts, RefuseWhatCannotBePlayed) {
  const auto error = [&](const Settings& settings) {
    return refusal([&] { return make_forecast(settings); });
  };
  EXPECT_THAT(error(model_settings({"run.failure_rate=1e5"})), HasSubstr("never finish"));
  EXPECT_THAT(error(trace_settings({"run.failure_rate=1e12"})), HasSubstr("the limit is"));
  EXPECT_THAT(error(trace_settings({"cluster.faults.straggler.rate=1e6", "forecast.runs=1000",
                                    "cluster.faults.straggler.duration=1000h"})),
              HasSubstr("the limit is"));
  EXPECT_THAT(error(trace_settings({"forecast.policy=shrink"})), HasSubstr("fewer replicas"));
  EXPECT_THAT(error(trace_settings({"forecast.checkpoint=neighbour"}, kOneSecond, "8")),
              HasSubstr("no neighbour"));
  EXPECT_THAT(error(trace_settings({"plan.tp=2"})), HasSubstr("applies to a model"));
  EXPECT_THAT(make_forecast(trace_settings({"forecast.spares=12"})).warnings.list(),
              Contains(HasSubstr("only 8 of the 12 spare NPUs")));
}

TEST_F(Forecasts, PowerAddsUpOverTheParts) {
  const Settings settings =
      trace_settings({"cluster.power.host=200W", "cluster.power.host_idle=50W",
                      "cluster.power.switch=30W", "cluster.power.nic=10 W per 2GB/s",
                      "cluster.power.transceiver=2W", "cluster.npu.power_limit=300W"});
  const Draw draw = count_power(settings.cluster, settings.cluster.network).total();
  EXPECT_DOUBLE_EQ(draw.full_watts, (16 * (300 + 200 + 5)) + (8 * 30) + (32 * 2));
  EXPECT_DOUBLE_EQ(draw.idle_watts, (16 * (100 + 50 + 4)) + (8 * 24) + (32 * 2));
}

TEST(ClusterPower, OfAnH100ServerIsWhatWasMeasured) {
  // Latif et al. saw 8.4 kW at most. One of these servers has eight NICs and their transceivers.
  const std::vector<Option> options{{"cluster", "dgx-h100"}};
  const Cluster cluster = resolve_settings(options).cluster;
  const PowerUse use = count_power(cluster, cluster.network);
  const double nics = use.parts[index_of(Consumer::nic)].full_watts + (256 * 9);
  EXPECT_NEAR((use.servers().full_watts + nics) / 32, 8400, 50);
}

TEST_F(Forecasts, TheBillHasIdlePowerAllTheTimeAndFullPowerForTheWork) {
  // Nothing fails, and checkpoints stop it for half of the day. The network draws nothing.
  const Forecast forecast = make_forecast(trace_settings(
      {"run.failure_rate=0", "run.checkpoint_time=100s", "forecast.checkpoint_interval=100s",
       "cluster.network.rail.cabling=built-in", "cluster.power.host=0W", "forecast.spares=8",
       "cluster.prices.npu=3650USD", "cluster.prices.depreciation_years=2",
       "cluster.prices.electricity=$100/MWh", "cluster.power.pue=1.5"}));
  EXPECT_DOUBLE_EQ(forecast.goodput.mean, 0.5);
  const double kwh = (24 * 0.1 * 24) + (16 * 0.3 * 12);
  EXPECT_NEAR(forecast.bill->joules, kwh * 3.6e6, 1);
  EXPECT_NEAR(*forecast.bill->dollars(), (24 * 5) + (kwh * 1.5 * 0.1), 1e-6);
}

}  // namespace
}  // namespace astra::simulation::forecast
