// One layer on one rank: its weights, its passes and what it keeps.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "tests/support/refusal.hpp"
#include "tests/workloads/transformer/fixtures.hpp"
#include "workloads/splits.hpp"
#include "workloads/transformer/layer_patterns.hpp"
#include "workloads/transformer/planning/rules.hpp"
#include "workloads/transformer/step/block.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr double kTokens = 512;
constexpr double kHidden = 1024;

/// The blocks refer to the plan, so this holds both.
class BuiltModel {
 public:
  BuiltModel(const Model& model, const Plan& request, std::uint32_t npus = 1)
      : plan_{complete_plan(model, request, npus)},
        blocks_{build_blocks(model, plan_, {h100_machine(npus).npu, plan_})} {}
  BuiltModel(const BuiltModel&) = delete;
  BuiltModel& operator=(const BuiltModel&) = delete;

  [[nodiscard]] const Block& layer(std::size_t index = 0) const {
    return blocks_.kinds[blocks_.layers[index]];
  }
  [[nodiscard]] const Block& output() const { return blocks_.kinds[blocks_.after.front()]; }
  [[nodiscard]] double sum(Weights Block::* part) const {
    double total = 0;
    for (const auto* kinds : {&blocks_.before, &blocks_.layers, &blocks_.after}) {
      for (const std::uint32_t kind : *kinds) total += (blocks_.kinds[kind].*part).total();
    }
    return total;
  }

 private:
  Plan plan_;
  ModelBlocks blocks_;
};

double bytes_exchanged(const OpSequence& pass, Partner partner) {
  double bytes = 0;
  for (const OpSequence::Action& action : pass.actions()) {
    if (action.comm_op.partner == partner) bytes += action.comm_op.bytes;
  }
  return bytes;
}

/// `small_gpt` with a gate, rotary positions and no dropout.
Model small_llama() {
  Model model = small_gpt();
  model.gated = model.rotary = true;
  model.dropout = false;
  return model;
}

Model small_llama_with(std::initializer_list<std::pair<const char*, const char*>> keys) {
  Model model = small_llama();
  for (const auto& [key, text] : keys) set_key(model, model_keys(), key, {text, key, {}});
  check_model(model, {});
  return model;
}

TEST(LayerKinds, RepeatTheirPatterns) {
  const Model model = small_llama_with({{"mixer_pattern", "2 x Windowed, full"},
                                        {"window", "64"},
                                        {"feed_forward_pattern", "dense+experts"},
                                        {"experts", "4"},
                                        {"dense_layers", "2"}});
  std::string letters;
  for (const LayerKind kind : list_layers(model)) {
    letters += kind.mixer == Mixer::full ? 'F' : 'w';
    letters += kind.feed_forward == FeedForward::experts ? "E " : "- ";
  }
  EXPECT_EQ(letters, "w- w- F- wE w- FE w- wE ");
  EXPECT_EQ(model.expert_layers(), 3);
  const Plan plan = resolve_on(model, {.tp = 1}, 1).plan;
  EXPECT_THAT(build_blocks(model, plan, {h100_machine(1).npu, plan}).layers,
              ElementsAre(2, 2, 3, 4, 2, 5, 2, 4));
}

TEST(LayerKinds, AreRefusedWhereTheirSizesAreMissingOrAtOdds) {
  const auto refused = [](std::initializer_list<std::pair<const char*, const char*>> keys) {
    return refusal([&] { return small_llama_with(keys); });
  };
  EXPECT_THAT(refused({{"mixer_pattern", "mamba"}}), HasSubstr("state_heads"));
  EXPECT_THAT(refused({{"mixer_pattern", "3 x windowd"}}), HasSubstr("\"windowed\""));
  EXPECT_THAT(refused({{"mixer_pattern", "4000 x full, 4000 x none"}}), HasSubstr("past 4096"));
  EXPECT_THAT(refused({{"mixer_pattern", "2 x (full, none"}}), HasSubstr("bracket"));
  EXPECT_THAT(refused({{"mixer_pattern", "full"}, {"window", "8"}}), HasSubstr("no layer"));
  EXPECT_THAT(refused({{"mixer_pattern", "full,none"}, {"feed_forward_pattern", "none"}}),
              HasSubstr("layer 1 has neither"));
  EXPECT_THAT(refused({{"experts", "8"}, {"expert_groups", "8"}, {"expert_groups_per_token", "1"}}),
              HasSubstr("cannot find 2 experts"));
}

TEST(LayerKinds, SeeAsManyKeysAsTheirMasksLeave) {
  Model model;
  model.window = 48;
  for (const std::uint32_t length : {20U, 48U, 100U, 480U}) {
    double windowed = 0;
    double chunked = 0;
    for (std::uint32_t query = 0; query < length; ++query) {
      windowed += std::min(query + 0.5, 48.0);
      chunked += (query % 48) + 0.5;
    }
    EXPECT_NEAR(attended_keys(model, Mixer::windowed, length), windowed / length, 1e-9);
    EXPECT_NEAR(attended_keys(model, Mixer::chunked, length), chunked / length, 1e-9);
  }
}

TEST(LayerKinds, HoldTheWeightsThatThePapersCount) {
  for (const Preset& preset : model_presets()) {
    Model model = preset_model(std::string{preset.name});
    model.prediction_layers = 1;
    EXPECT_EQ(BuiltModel(model, {}).sum(&Block::weights), total_parameters(model)) << preset.name;
  }
  for (const char* mixer : {"mamba", "linear", "hybrid"}) {
    const Model model = small_llama_with({{"mixer_pattern", mixer},
                                          {"state_heads", "16"},
                                          {"state_head_size", "64"},
                                          {"state_size", "16"},
                                          {"step_rank", "32"},
                                          {"experts", "4"},
                                          {"expert_hidden", "256"},
                                          {"biases", "all"}});
    EXPECT_EQ(BuiltModel(model, {}).sum(&Block::weights), total_parameters(model)) << mixer;
  }
}

TEST(LayerKinds, WithAStateTakeTimeInProportionToTheSequence) {
  const auto growth = [](const Model& model) {
    const auto flops = [&](std::uint32_t length) {
      return BuiltModel(model, {.seq_len = length}).layer().forward.work().flops;
    };
    return flops(1U << 16U) / flops(1U << 15U);
  };
  EXPECT_DOUBLE_EQ(growth(preset_model("nemotron-h-56b")), 2);
  EXPECT_DOUBLE_EQ(growth(preset_model("qwen3-next-80b-a3b")), 2);
  EXPECT_DOUBLE_EQ(growth(preset_model("llama4-scout")), 2);
  EXPECT_GT(growth(preset_model("llama3-8b")), 2.5);
}

TEST(SplitBackward, HasTheArithmeticAndTheMemoryOfTheZeroBubblePaper) {
  // Table 1 of Qi et al.: F is sbh (24 h + 4 s), B is sbh (24 h + 8 s), W is 24 sbh^2 and keeps
  // 32 sbh.
  const BuiltModel gpt{small_gpt(), {.flash_attention = false}};
  const double sbh = kTokens * kHidden;
  EXPECT_EQ(gpt.layer().forward.work().flops, sbh * ((24 * kHidden) + (4 * kTokens)));
  EXPECT_EQ(gpt.layer().input_gradient.work().flops, sbh * ((24 * kHidden) + (8 * kTokens)));
  EXPECT_EQ(gpt.layer().weight_gradient.work().flops, sbh * 24 * kHidden);
  EXPECT_EQ(gpt.layer().deferred_bytes, 32 * sbh);
}

TEST(SplitBackward, AddsUpToTheWholePassInEveryKindOfLayer) {
  for (const Preset& preset : model_presets()) {
    const Model model = preset_model(std::string{preset.name});
    const Plan plan{.tp = 2, .ep = model.experts > 0 ? 4U : 1U, .recompute = Recompute::full};
    const BuiltModel built{model, plan, 4};
    const Block& block = built.layer(model.layers - 1);
    EXPECT_DOUBLE_EQ(block.input_gradient.work().flops + block.weight_gradient.work().flops,
                     block.backward.work().flops)
        << preset.name;
    EXPECT_EQ(bytes_exchanged(block.input_gradient, Partner::expert_group),
              bytes_exchanged(block.backward, Partner::expert_group));
  }
}

TEST(Lora, TrainsTwoThinMatricesBesideEachFrozenOne) {
  const BuiltModel full{small_gpt(), {}};
  const BuiltModel lora{small_gpt(), {.lora_rank = 8}};
  // The four matrices are h x 3h, h x h, h x 4h and 4h x h.
  const double adapters = 8 * (4 + 2 + 5 + 5) * kHidden;
  EXPECT_EQ(lora.sum(&Block::trained), 8 * adapters);
  EXPECT_EQ(lora.sum(&Block::weights), full.sum(&Block::weights) + (8 * adapters));
  EXPECT_EQ(lora.layer().weight_gradient.work().flops, 2 * kTokens * adapters);
  EXPECT_EQ(lora.output().backward.work().flops, full.output().backward.work().flops / 2);
}

TEST(Recomputation, OfEverySecondMultiplyRepeatsKeysOutputAndOneOfTheGatedPair) {
  const BuiltModel plain{small_llama(), {}};
  const BuiltModel alternate{
      small_llama(), {.recompute = Recompute::selective, .selective_parts = kAlternateGemms}};
  EXPECT_DOUBLE_EQ(alternate.layer().backward.work().flops - plain.layer().backward.work().flops,
                   2 * kTokens * (1 + 1 + 4) * kHidden * kHidden);
  // It keeps the input, queries, values, attention's result, the gate, and the last result.
  EXPECT_DOUBLE_EQ(alternate.layer().saved_bytes, 2 * kTokens * (1 + 1 + 1 + 1 + 4 + 1) * kHidden);
}

TEST(Recomputation, OfAShareOfTheLayersIsSpreadEvenly) {
  const BuiltModel built{small_gpt(), {.recompute = Recompute::full, .recompute_layers = 0.25}};
  std::vector<std::size_t> recomputed;
  for (std::size_t layer = 0; layer < 8; ++layer) {
    if (built.layer(layer).recomputed_bytes > 0) recomputed.push_back(layer);
  }
  EXPECT_THAT(recomputed, ElementsAre(0, 4));
}

TEST(UnfusedKernels, MoveWhatPyTorchsDispatcherShowsAndEachTensorRankRepeatsThem) {
  // An eager RMSNorm is 8 kernels and 36 bytes an element forward, and 16 and 92 backward.
  const auto extra = [](bool sequence_parallel) {
    const auto work = [&](FusedKernels fused) {
      const BuiltModel built{
          small_llama(), {.tp = 4, .fused = fused, .sequence_parallel = sequence_parallel}, 4};
      return built.layer().forward.work() + built.layer().backward.work();
    };
    return work(kAllFused & ~kFusedNorms) + (work(kAllFused) * -1);
  };
  EXPECT_NEAR(extra(false).bytes, 2 * (36 + 92 - 10) * kTokens * kHidden, 1);
  EXPECT_NEAR(extra(true).bytes, extra(false).bytes / 4, 1);
  EXPECT_NEAR(extra(true).launches, 2 * (8 + 16 - 2), 1e-9);
}

/// Draws a score for each expert, keeps the groups with the best ones, and takes the best of those.
double places_reached_by_drawing(const Model& model, std::uint32_t places) {
  constexpr int kDraws = 1500;
  Random random{1};
  std::vector<std::uint32_t> by_score(model.experts);
  std::iota(by_score.begin(), by_score.end(), 0);
  double reached = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    random.shuffle(by_score);
    std::set<std::uint32_t> groups;
    std::set<std::uint32_t> seen;
    std::uint32_t taken = 0;
    for (auto expert = by_score.begin(); taken < model.experts_per_token; ++expert) {
      const std::uint32_t group = *expert * model.expert_groups / model.experts;
      if (groups.size() < model.expert_groups_per_token) groups.insert(group);
      if (!groups.contains(group)) continue;
      seen.insert(*expert * places / model.experts);
      ++taken;
    }
    reached += static_cast<double>(seen.size());
  }
  return reached / kDraws;
}

TEST(ExpertRouting, ReachesAsManyPlacesAsDrawnScoresDo) {
  const Model model{
      .experts = 32, .experts_per_token = 6, .expert_groups = 8, .expert_groups_per_token = 3};
  for (const std::uint32_t places : {2U, 8U, 16U}) {
    EXPECT_NEAR(places_reached(model, places), places_reached_by_drawing(model, places), 0.04);
  }
  EXPECT_NEAR(places_reached(model, 32), 6, 1e-9);
  // Without groups, 8 (1 - C(224, 8) / C(256, 8)).
  EXPECT_NEAR(places_reached({.experts = 256, .experts_per_token = 8}, 8), 5.295, 1e-3);
}

TEST(ExpertRouting, SendsFp8OutAndSixteenBitsBack) {
  const Model model = small_llama_with({{"experts", "8"}});
  const BuiltModel built{model, {.ep = 4, .dispatch_precision = Precision::fp8}, 4};
  for (const OpSequence* pass : {&built.layer().forward, &built.layer().backward}) {
    EXPECT_EQ(bytes_exchanged(*pass, Partner::expert_group),
              2 * kTokens * kHidden * (1 + (4.0 / 128) + 2));
  }
}

TEST(ExpertLoads, AreCutOrPaddedToTheCapacity) {
  const Model model = small_llama_with({{"experts", "8"}});
  Plan plan = complete_plan(model, {.ep = 4, .expert_imbalance = 0.6, .expert_capacity = 1.25}, 4);
  ExpertLoads dropped{model, plan};
  EXPECT_EQ(dropped.share(0, 0).load, 1.25);
  EXPECT_DOUBLE_EQ(dropped.share(0, 1).load, 0.8);
  plan.pad_to_capacity = true;
  plan.expert_skew = 0.5;
  ExpertLoads padded{model, plan};
  EXPECT_EQ(padded.variants(), 1);
  EXPECT_EQ(padded.share(3, 0).load, 1.25);
}

TEST(ExpertLoads, AreDrawnForEachLayerWithTheSkewAndLoseNoToken) {
  const Model model = small_llama_with({{"experts", "64"}, {"layers", "12"}});
  ExpertLoads loads{model, complete_plan(model, {.ep = 64, .expert_skew = 0.3}, 64)};
  double squares = 0;
  std::set<double> firsts;
  for (std::uint32_t layer = 0; layer < 12; ++layer) {
    double sum = 0;
    double most = 0;
    for (std::uint32_t member = 0; member < 64; ++member) {
      const ExpertShare share = loads.share(layer, member);
      sum += share.load;
      most = std::max(most, share.load);
      squares += std::pow(share.load - 1, 2);
      // What a member gets from another is what it returns, and goes by its own load.
      const auto part = [&](const RoutedTraffic& traffic, std::uint32_t from, std::uint32_t to) {
        return traffic.load * static_cast<double>(traffic.splits->sent(from, to).count) /
               static_cast<double>(traffic.splits->largest().count);
      };
      EXPECT_NEAR(part(share.dispatch, 5, member), share.load / 64, 1e-6);
      EXPECT_NEAR(part(share.combine, member, 5), share.load / 64, 1e-6);
    }
    EXPECT_NEAR(sum, 64, 1e-9);
    EXPECT_EQ(loads.busiest(layer).load, most);
    firsts.insert(loads.share(layer, 0).load);
  }
  EXPECT_NEAR(std::sqrt(squares / 12 / 64), 0.3, 0.03);
  EXPECT_EQ(firsts.size(), 12);
}

TEST(ExpertLoads, NeverPassWhatEveryTokenCouldGive) {
  const Model model = small_llama_with({{"experts", "8"}, {"experts_per_token", "4"}});
  ExpertLoads loads{model, complete_plan(model, {.ep = 8, .expert_skew = 50}, 8)};
  double sum = 0;
  for (std::uint32_t member = 0; member < 8; ++member) sum += loads.share(0, member).load;
  EXPECT_NEAR(sum, 8, 1e-9);
  EXPECT_EQ(loads.busiest(0).load, 2);
}

}  // namespace
}  // namespace astra::testing
