// What the engine keeps of the tasks in flight, and how it plays loops.

#include <map>

#include <gmock/gmock.h>

#include "astra_core/engine/engine.hpp"
#include "astra_core/engine/join_counters.hpp"
#include "astra_core/hash.hpp"

namespace astra {
namespace {

using ::testing::ElementsAre;

class NoNetwork final : public Network {
 public:
  void start(Time /*now*/, const Transfer& /*transfer*/) override { ADD_FAILURE(); }
  Time next_event() override { return kNoEvent; }
  NetworkEvents advance_to(Time /*now*/) override { return {}; }
};

ExecutionGraph one_rank(std::vector<Task> tasks, const std::vector<Dependencies::Edge>& edges,
                        std::vector<Dependencies::Loop> loops) {
  auto order = std::make_shared<Dependencies>(size32(tasks), edges, std::move(loops));
  return {.programs = {{std::move(tasks), std::move(order), {1, 1}}}, .ranks = {{}}};
}

constexpr Task kRepeat{.kind = Task::Kind::repeat};
constexpr Task work(Time time) {
  return {.kind = Task::Kind::compute, .slot = 0, .duration = time};
}

TEST(JoinCounters, CountAsAMapDoes) {
  JoinCounters counters;
  std::map<std::uint32_t, std::uint32_t> seen;
  for (std::uint64_t step = 0; step < 20'000; ++step) {
    const auto task = static_cast<std::uint32_t>(mix(3, step) % 300);
    const std::uint32_t waits = 1 + (task % 4);
    ASSERT_EQ(counters.arrive(task, waits), ++seen[task] % waits == 0);
  }
}

TEST(NestedLoops, RunTheirBodiesTheProductOfTheirCounts) {
  // 1 ns, then three times {five times {10 ns}, 100 ns}.
  const ExecutionGraph graph = one_rank({work(1ns), work(10ns), kRepeat, work(100ns), kRepeat},
                                        {{0, 1}, {1, 2}, {2, 3}, {3, 4}}, {{1, 2, 5}, {1, 4, 3}});
  NoNetwork network;

  const Outcome outcome = play(graph, network);

  EXPECT_EQ(outcome.ranks[0].finish, 451ns);
  EXPECT_EQ(outcome.tasks, 1 + 15 + 15 + 3 + 3);
}

TEST(ATaskAfterALoop, WaitsForEveryRoundOfWhatTheLoopLeftRunning) {
  // Each round computes for 10 ns, and starts 25 ns of other work, which queues in its own slot.
  const ExecutionGraph graph =
      one_rank({work(10ns), {.slot = 1, .duration = 25ns}, kRepeat, work(1ns)},
               {{0, 1}, {0, 2}, {1, 3}, {2, 3}}, {{0, 2, 3}});
  NoNetwork network;
  TaskLog log{1};

  const Outcome outcome = play(graph, network, {.observers = {&log}, .keeps_paths = true});

  std::vector<Time> ends;
  for (const TaskRun& run : log.of(0)) {
    if (run.id.task == 1) ends.push_back(run.end);
  }
  EXPECT_THAT(ends, ElementsAre(35ns, 60ns, 85ns));
  std::vector<Time> starts;
  for (const PathStep& step : outcome.paths.steps(outcome.path_to_finish[0])) {
    starts.push_back(step.start);
  }
  EXPECT_THAT(starts, ElementsAre(85ns, 60ns, 35ns, 10ns, 0ns));
}

TEST(APathTree, ForgetsTheStepsThatNoPathRunsThrough) {
  PathTree paths{true};
  const std::uint32_t trunk = paths.extend(kNone, {{0, 0}, 0ns});
  for (int branch = 0; branch < 1000; ++branch) {
    paths.release(paths.extend(paths.extend(paths.hold(trunk), {{0, 1}, 1ns}), {{0, 2}, 2ns}));
  }

  EXPECT_EQ(paths.peak(), 3U);
  EXPECT_EQ(paths.steps(trunk).size(), 1U);
}

}  // namespace
}  // namespace astra
