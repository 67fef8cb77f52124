// Training across sites, through the real engine.

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "simulation/settings/resolve.hpp"
#include "simulation/simulate.hpp"
#include "tests/support/refusal.hpp"

namespace astra::testing {

using namespace workloads;
using namespace simulation;

namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

/// Four GPT layers of 12 x 1024^2 weights, with tied embeddings and nine norms.
constexpr double kSiteWeights = (4 * 12 * 1024 * 1024) + (4096 * 1024) + (9 * 1024);

/// Two nodes of two GPUs, each GPU with a link of 10 MB/s. `more` has words of the form KEY=VALUE.
Result across_sites(const std::string& more, const Details& details = {}) {
  std::vector<Option> options{{"cluster", "dgx-h100"}};
  std::istringstream words{
      "workload=gpt3-175b model.layers=4 model.hidden=1024 model.feed_forward=4096 model.heads=4 "
      "model.vocabulary=4096 plan.seq_len=512 plan.tp=1 plan.global_batch=8 plan.zero=1 npus=4 "
      "stack.jitter=0 cluster.collectives=ring cluster.network.nvlink.size=2 "
      "cluster.network.rail.bandwidth=10MB/s " +
      more};
  for (std::string word; words >> word;) options.push_back({"set", word});
  return simulate(resolve_settings(options), details);
}

double step_across_sites(const std::string& more) {
  return to_seconds(across_sites(more).jobs[0].time());
}

/// A ring of two sends all of a rank's half of the fp32 differences.
constexpr double kSiteExchange = 4 * kSiteWeights / 2 / 10e6;

TEST(LocalSteps, ShareOneExchangeAmongTheStepsOfARound) {
  const double alone = step_across_sites("npus=2 plan.global_batch=4");
  const auto wait = [&](const std::string& more) { return step_across_sites(more) - alone; };
  EXPECT_NEAR(wait("plan.local_steps=10"), kSiteExchange / 10, 0.002 * kSiteExchange / 10);
  EXPECT_NEAR(wait("plan.local_steps=10 plan.outer_precision=fp4"), kSiteExchange / 80,
              0.005 * kSiteExchange / 80);
  // Each of the ring's two hops pays the latency once for each fragment, and not once a step.
  EXPECT_NEAR(wait("plan.local_steps=10 plan.outer_fragments=5 cluster.network.rail.latency=1s") -
                  wait("plan.local_steps=10 cluster.network.rail.latency=1s"),
              4 * (wait("plan.local_steps=10 cluster.network.rail.latency=1s") -
                   wait("plan.local_steps=10")),
              0.01);
}

TEST(LocalSteps, HideAFragmentsExchangeBehindTheStepsThatOverlapIt) {
  const double alone = step_across_sites("npus=2 plan.global_batch=4");
  const std::string streaming = "plan.local_steps=4000 plan.outer_fragments=4 plan.outer_overlap=";
  EXPECT_NEAR(step_across_sites(streaming + "0") - step_across_sites(streaming + "2"),
              4 * 2 * alone / 4000, 1e-6);
  EXPECT_NEAR(step_across_sites(streaming + "1000"), alone, 1e-3 * alone);
}

TEST(LocalSteps, CountTheirShareOfTheTrafficAndFollowAWhatIf) {
  const Result result = across_sites("plan.local_steps=10", {.what_ifs = true});
  // Four ranks send, and each byte crosses the links to and from a switch.
  EXPECT_NEAR(result.axes.back().bytes, 2 * 4 * (4 * kSiteWeights / 2) / 10, 1e3);
  const auto& tried = result.explanation.what_ifs;
  const auto wider = std::ranges::find(tried, "twice the bandwidth on rail", &WhatIf::change);
  EXPECT_NEAR(to_seconds(result.jobs[0].time() - wider->time), kSiteExchange / 20, 1e-3);
}

TEST(LocalSteps, CountTheLinksBetweenSitesAmongThoseThatDataParallelismSpans) {
  EXPECT_EQ(across_sites("plan.local_steps=10").jobs[0].model->spans[index_of(ParallelAxis::data)],
            "nvlink, rail");
}

TEST(LocalSteps, NeedWholeReplicasAtSeveralSites) {
  EXPECT_THAT(refusal([] {
                return across_sites("plan.local_steps=10 plan.pp=2 plan.order=tp-cp-ep-dp-pp");
              }),
              HasSubstr("put dp last in plan.order"));
  EXPECT_EQ(
      across_sites("plan.local_steps=10 plan.pp=2").jobs[0].model->planned.resolved.plan.sites, 2);
  EXPECT_THAT(across_sites("plan.local_steps=10 npus=2").warnings.list(),
              Contains(HasSubstr("plan.local_steps has no effect")));
}

TEST(LocalSteps, AreAskedOfOnlyThePlansThatTheSitesCanShare) {
  const Plan plan = across_sites("plan.local_steps=100000 plan.tp=auto plan.global_batch=64")
                        .jobs[0]
                        .model->planned.resolved.plan;
  EXPECT_EQ(plan.ranks(), 4);
  EXPECT_EQ(plan.sites, 2);
}

}  // namespace
}  // namespace astra::testing
