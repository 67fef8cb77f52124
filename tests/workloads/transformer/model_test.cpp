#include <map>

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "tests/workloads/transformer/fixtures.hpp"
#include "workloads/transformer/planning/run_length.hpp"
#include "workloads/transformer/planning/throughput.hpp"
#include "workloads/transformer/roofline.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Model model_of_text(std::string_view text) {
  const Scratch scratch;
  const std::string path = scratch.write("model", text);
  EXPECT_TRUE(is_model(path));
  return preset_model(path);
}

template <typename T>
T with_key(T target, const Section<T>& keys, std::string_view key, std::string_view text) {
  set_key(target, keys, key, {text, key, {.file = "--set"}});
  return target;
}

TEST(ModelPresets, HaveTheParametersOfTheirNames) {
  // Billions in all and for a token. Mixtral's names count experts, so its figures are its makers'.
  const std::map<std::string, std::pair<double, double>> sizes{{"gpt3-175b", {175, 175}},
                                                               {"megatron-530b", {530, 530}},
                                                               {"megatron-1t", {1000, 1000}},
                                                               {"llama2-7b", {6.74, 6.74}},
                                                               {"llama3-8b", {8, 8}},
                                                               {"llama3-70b", {70, 70}},
                                                               {"llama3-405b", {405, 405}},
                                                               {"mixtral-8x7b", {46.7, 12.9}},
                                                               {"mixtral-8x22b", {141, 39}},
                                                               {"qwen3-30b-a3b", {30.5, 3.35}},
                                                               {"qwen3-235b-a22b", {235, 22}},
                                                               {"deepseek-v3", {671, 37.5}},
                                                               {"deepseek-v3.2", {672, 38.4}},
                                                               {"kimi-k2", {1026, 32.9}},
                                                               {"glm-4.5", {353, 33.6}},
                                                               {"llama4-scout", {108, 17.2}},
                                                               {"llama4-maverick", {401, 17.2}},
                                                               {"gpt-oss-20b", {20.9, 4.19}},
                                                               {"gpt-oss-120b", {116.8, 5.71}},
                                                               {"gemma3-27b", {27, 27}},
                                                               {"qwen3-32b", {32.8, 32.8}},
                                                               {"qwen3-next-80b-a3b", {79.7, 3.87}},
                                                               {"nemotron-h-56b", {56.3, 56.3}}};
  ASSERT_EQ(model_presets().size(), sizes.size());
  for (const auto& [name, billions] : sizes) {
    const Model model = preset_model(name);
    EXPECT_NEAR(total_parameters(model) / 1e9 / billions.first, 1, 0.01) << name;
    EXPECT_NEAR(active_parameters(model) / 1e9 / billions.second, 1, 0.01) << name;
  }
  EXPECT_EQ(total_parameters(preset_model("llama3-8b")), 8'030'261'248);
}

TEST(ModelFlops, AreSixAWeightPlusCausalAttention) {
  // 8 layers of 12 h^2, the output's V h, and 6 L h s for attention.
  EXPECT_EQ(flops_per_token(small_gpt(), 512),
            (6.0 * ((8 * 12 * 1024 * 1024) + (4096 * 1024))) + (6.0 * 8 * 1024 * 512));
  // 69.50 billion weights without the embedding.
  EXPECT_NEAR(flops_per_token(preset_model("llama3-70b"), 4096),
              (6 * 69.50e9) + (6.0 * 80 * 8192 * 4096), 0.1e9);
}

TEST(ModelFlops, GrowByFourPercentWithDeepSeeksPredictionLayer) {
  Model model = preset_model("deepseek-v3");
  const double plain = flops_per_token(model, 4096);
  model.prediction_layers = 1;
  EXPECT_NEAR(flops_per_token(model, 4096) / plain, 1.04, 0.005);
}

TEST(ModelFile, DerivesWhatItLeavesOutHoweverUntidyItIs) {
  const Model model =
      model_of_text("\xEF\xBB\xBFLayers: 2\r\nHidden: 64\r\n\r\nHeads: 4\r\nVocabulary: 100\r\n");
  EXPECT_EQ(model.kv_head_count(), 4);
  EXPECT_EQ(model.value_size(), 16);
  EXPECT_EQ(model.dense_width(), 256);
}

TEST(ModelFile, CanStartFromAPreset) {
  Model expected = preset_model("llama3-70b");
  expected.name = "short";
  expected.layers = 12;
  EXPECT_EQ(model_of_text("version: 1\nlayers: 12\nbase: llama3-70b\nname: short\n"), expected);
}

TEST(ModelFile, IsRefusedWithThePlaceAndTheFix) {
  const auto refused = [](std::string_view text) {
    return refusal([&] { return model_of_text(text); });
  };
  EXPECT_THAT(refused("layers: 2\nhiden: 64\n"), AllOf(HasSubstr(":2:"), HasSubstr("\"hidden\"")));
  EXPECT_THAT(refused("layers: 2\nhidden: 64\nheads: 4\n"), HasSubstr("vocabulary"));
  EXPECT_THAT(refused("version: 2\nlayers: 2\n"), HasSubstr("version 1"));
  EXPECT_THAT(refused("layers: 1000000000\n"), HasSubstr("layers"));
  EXPECT_THAT(refused("base: llama3-8b\nkv_heads: 5\n"), HasSubstr("5 KV heads"));
  EXPECT_THAT(refused("base: mixtral-8x7b\nexperts_per_token: 9\n"), HasSubstr("9 of 8"));
  EXPECT_THAT(refused("base: deepseek-v3\nlayers: 2\n"), HasSubstr("dense_layers"));
}

TEST(ModelNames, AreToldFromOtherWorkloadsAndCorrectedWhenMisspelt) {
  const Scratch scratch;
  EXPECT_TRUE(is_model("Llama3_70B"));
  EXPECT_FALSE(is_model("lama3-70b"));
  EXPECT_FALSE(is_model(scratch.folder()));
  EXPECT_FALSE(is_model(scratch.write("text", "DATA\n1\nlayer -1 5 NONE 0\n")));
  EXPECT_FALSE(is_model(scratch.write("trace", "\x07\x01layers: 3")));
  EXPECT_EQ(suggest_model("lama3-70b"), "llama3-70b");
  EXPECT_THAT(refusal([] { return preset_model("mixtrl-8x7b"); }), HasSubstr("\"mixtral-8x7b\""));
}

TEST(HuggingFaceConfig, GivesTheShapeOfEachFamily) {
  const std::map<std::string, std::string> configs{
      {"llama3-8b", R"({"model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336,
        "num_attention_heads": 32, "num_hidden_layers": 32, "num_key_value_heads": 8,
        "rope_scaling": {"factor": 8.0}, "head_dim": null, "vocab_size": 128256})"},
      {"mixtral-8x7b", R"({"model_type": "mixtral", "hidden_size": 4096, "vocab_size": 32000,
        "intermediate_size": 14336, "num_attention_heads": 32, "num_hidden_layers": 32,
        "num_key_value_heads": 8, "num_local_experts": 8, "num_experts_per_tok": 2})"},
      {"qwen3-30b-a3b", R"({"model_type": "qwen3_moe", "hidden_size": 2048, "head_dim": 128,
        "num_attention_heads": 32, "num_hidden_layers": 48, "num_key_value_heads": 4,
        "num_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768,
        "decoder_sparse_step": 1, "mlp_only_layers": [], "vocab_size": 151936})"},
      {"deepseek-v3", R"({"model_type": "deepseek_v3", "hidden_size": 7168, "vocab_size": 129280,
        "intermediate_size": 18432, "num_attention_heads": 128, "num_hidden_layers": 61,
        "kv_lora_rank": 512, "q_lora_rank": 1536, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64,
        "v_head_dim": 128, "n_routed_experts": 256, "n_shared_experts": 1, "num_experts_per_tok": 8,
        "moe_intermediate_size": 2048, "first_k_dense_replace": 3})"},
      {"gpt3-175b", R"({"model_type": "gpt2", "n_embd": 12288, "n_head": 96, "n_layer": 96,
        "n_inner": null, "n_positions": 2048, "vocab_size": 51200})"}};
  for (const auto& [name, config] : configs) {
    const Model model = model_of_text(config);
    // GPT-3's preset has no biases, and no table of positions.
    EXPECT_NEAR(total_parameters(model) / total_parameters(preset_model(name)), 1,
                name == "gpt3-175b" ? 3e-4 : 0)
        << name;
    EXPECT_EQ(flops_per_token(model, 4096), flops_per_token(preset_model(name), 4096)) << name;
  }
}

TEST(HuggingFaceConfig, MayListItsDenseLayersAfterALongSection) {
  const std::string start = R"({"compression_config": ")" + std::string(50'000, 'x') +
                            R"(", "model_type": "qwen3_moe", "hidden_size": 64, "vocab_size": 9,
      "num_attention_heads": 4, "num_hidden_layers": 4, "num_experts": 4, "num_experts_per_tok": 2,
      "mlp_only_layers": )";
  const Scratch scratch;
  EXPECT_TRUE(is_model(scratch.write("config.json", start + "[0, 1]}")));
  EXPECT_EQ(model_of_text(start + "[0, 1]}").dense_layers, 2);
}

TEST(HuggingFaceConfig, SaysWhatItCannotModel) {
  const Scratch scratch;
  const std::string path =
      scratch.write("config.json", R"({"model_type": "mistral", "hidden_size": 64, "vocab_size": 9,
      "num_attention_heads": 8, "num_hidden_layers": 2, "sliding_window": 128})");

  Warnings warnings;
  EXPECT_EQ(read_model(path, warnings).window, 128);
  EXPECT_THAT(warnings.list(), ElementsAre(HasSubstr("num_key_value_heads 8")));
  EXPECT_THAT(refusal([] { return model_of_text(R"({"model_type": "whisper"})"); }),
              HasSubstr("whisper"));
}

TEST(TrainingKeys, ParseWhatTheyPrint) {
  const auto check = []<typename T>(const T& source, const Section<T>& keys) {
    T copy;
    for (const auto& [key, text] : keys.describe(source))
      copy = with_key(copy, keys, key.name, text);
    EXPECT_EQ(copy, source);
  };
  for (const Preset& preset : model_presets()) {
    check(preset_model(std::string{preset.name}), model_keys());
  }
  Plan plan{.tp = 4, .selective_parts = kNorms | kActivation, .last_chunk_layers = 0};
  plan = with_key(plan, plan_keys(), "order", "tp-pp-cp-ep-dp");
  EXPECT_EQ(plan.order[1], ParallelAxis::pipeline);
  check(plan, plan_keys());
  check(Efficiency{.matmul = 0.61, .kernel_overhead = 1234ns}, efficiency_keys());
  check(
      TrainingRun{.tokens = 15e12, .failure_rate = 0.2, .checkpoint_time = 5s, .restart_time = 2h},
      run_keys());
}

TEST(TrainingKeys, TakeUsualSpellingsAndRefuseNonsense) {
  EXPECT_EQ(with_key(Plan{}, plan_keys(), "zero", "FSDP").zero, Zero::weights);
  EXPECT_EQ(with_key(TrainingRun{}, run_keys(), "tokens", "1.5T").tokens, 1.5e12);
  EXPECT_THAT(refusal([] { return with_key(Plan{}, plan_keys(), "order", "tp-dp"); }),
              HasSubstr("each axis once"));
  EXPECT_THAT(refusal([] { return with_key(Plan{}, plan_keys(), "tp", "0"); }), HasSubstr("tp"));
  EXPECT_THAT(refusal([] { return with_key(Efficiency{}, efficiency_keys(), "matmul", "75"); }),
              HasSubstr("at most 100%"));
}

TEST(Roofline, AddsAnOverheadToTheLongerOfArithmeticAndMemoryTraffic) {
  const Npu npu{.peak_bf16 = 200e12,
                .peak_fp8 = 400e12,
                .memory_bandwidth = 2000_GBps,
                .efficiency = {.matmul = 0.5,
                               .fp8_matmul = 0.5,
                               .memory = 0.5,
                               .tile = 100,
                               .matmul_ramp = 100,
                               .kernel_overhead = 1us}};
  const Roofline roofline{npu, {.precision = Precision::fp8}};
  // 2 x 1000 x 1000 x (900 + 100) at 100 TFLOP/s is 20 us, and 901 rows still fill ten tiles.
  EXPECT_NEAR(roofline.gemm({1000, 1000, 900}).seconds, 21e-6, 1e-12);
  EXPECT_NEAR(roofline.gemm({901, 1000, 900}).seconds, 21e-6, 1e-12);
  EXPECT_NEAR(roofline.gemm({1000, 1000, 900, 1, true}).seconds, 11e-6, 1e-12);
  // 10,000 products of 100 x 1 and 1 x 100 write 200 MB and read 4 MB, at 1 TB/s.
  EXPECT_NEAR(roofline.gemm({100, 100, 1, 10'000}).seconds, 205e-6, 1e-12);
  EXPECT_THAT(refusal([&] { return Roofline{npu, {.precision = Precision::fp16}}; }),
              HasSubstr("fp16"));
}

TEST(PlanResolution, FillsTheClusterWithReplicasAndLeavesTheRestIdle) {
  const ResolvedPlan resolved = resolve_on(preset_model("llama3-70b"), {.tp = 8, .pp = 4}, 100);
  EXPECT_FALSE(resolved.chosen);
  EXPECT_EQ(resolved.plan.dp, 3);
  EXPECT_EQ(resolved.idle_npus, 4);
  EXPECT_EQ(resolved.plan.global_batch, 801);  // 8 an NPU, in three equal parts.
  EXPECT_THAT(resolved.assumptions,
              AllOf(Contains(HasSubstr("4 of the 100")), Contains(HasSubstr("801"))));
  EXPECT_EQ(resolve_on(preset_model("mixtral-8x7b"), {.ep = 8}, 20).plan.dp, 16);
  const Plan interleaved{.pp = 2, .pipeline_schedule = PipelineSchedule::interleaved};
  EXPECT_EQ(resolve_on(small_gpt(), interleaved, 2).plan.vpp, 2);
}

TEST(PlanResolution, RefusesTheImpossibleWithTheNearestThatWork) {
  const auto refused = [](const char* name, const Plan& request, std::uint32_t npus) {
    return refusal([&] { return resolve_on(preset_model(name), request, npus); });
  };
  EXPECT_THAT(refused("llama3-70b", {.tp = 6}, 64), HasSubstr("--tp 4 or 8"));
  EXPECT_THAT(refused("mixtral-8x7b", {.ep = 3}, 64), HasSubstr("--ep 2 or 4"));
  EXPECT_THAT(refused("llama3-8b", {.tp = 8, .global_batch = 100}, 64),
              AllOf(HasSubstr("--global-batch 96 or 104"), HasSubstr("--dp 5")));
  EXPECT_THAT(refused("llama3-8b", {.tp = 8, .pp = 4, .dp = 4}, 64),
              AllOf(HasSubstr("needs 128 NPUs"), HasSubstr("--dp 2")));
  EXPECT_THAT(refused("llama3-8b", {.pp = 8, .vpp = 5}, 64), HasSubstr("--vpp 4"));
  EXPECT_THAT(refused("llama3-8b", {.ep = 2}, 64), HasSubstr("no experts"));
  EXPECT_THAT(refused("llama3-8b", {.dp = 1, .global_batch = kMaxBatch}, 1), HasSubstr("too long"));
}

TEST(PlanResolution, WarnsByHowMuchAPlanDoesNotFitAndWhatWouldHelp) {
  Warnings warnings;
  const ResolvedPlan resolved =
      resolve_plan(preset_model("llama3-70b"), {.tp = 4}, h100_machine(256), warnings);
  EXPECT_FALSE(resolved.fits);
  const Bytes excess{resolved.memory.required.count - (80_GiB).count};
  EXPECT_THAT(warnings.list(), ElementsAre(AllOf(HasSubstr(format_size(excess) + " more"),
                                                 HasSubstr("would fit with"))));
}

/// The activations that one more layer adds, over s b h.
double saved_by_a_layer(Plan request) {
  request.micro_batch = 2;
  Model model = small_gpt();
  const auto activations = [&] {
    return resolve_on(model, request, request.tp).memory.stages[0].activations.count;
  };
  const std::int64_t before = activations();
  ++model.layers;
  return static_cast<double>(activations() - before) / (512 * 2 * 1024);
}

TEST(MemoryUse, FollowsKorthikantisFormulasForALayer) {
  constexpr double kScores = 5.0 * 16 * 512 / 1024;  // 5 a s / h
  Plan plan{.tp = 1, .sequence_parallel = false, .flash_attention = false};
  EXPECT_EQ(saved_by_a_layer(plan), 34 + kScores);
  plan.tp = 4;
  EXPECT_EQ(saved_by_a_layer(plan), 10 + ((24 + kScores) / 4));
  plan.recompute = Recompute::full;
  EXPECT_EQ(saved_by_a_layer(plan), 2);
  plan.recompute = Recompute::selective;
  EXPECT_EQ(saved_by_a_layer(plan), 10 + (24.0 / 4));
  plan.sequence_parallel = true;
  EXPECT_EQ(saved_by_a_layer(plan), 34.0 / 4);
  plan.recompute = Recompute::none;
  EXPECT_EQ(saved_by_a_layer(plan), (34 + kScores) / 4);
  EXPECT_EQ(saved_by_a_layer({.tp = 4}), 34.0 / 4);
}

TEST(MemoryUse, HoldsTheMicroBatchesThatTheScheduleHasInFlight) {
  // Stage 1 of 4 has two layers and nothing else.
  const auto layers_held = [](Plan request) {
    request.pp = 4;
    request.global_batch = 16;
    return static_cast<double>(
               resolve_on(small_gpt(), request, 4).memory.stages[1].activations.count) /
           (34 * 512 * 1024);
  };
  EXPECT_EQ(layers_held({}), 3 * 2);
  EXPECT_EQ(layers_held({.pipeline_schedule = PipelineSchedule::gpipe}), 16 * 2);
  EXPECT_EQ(layers_held({.vpp = 2}), (2 * 2) + 4 + 1);  // 2 (p - 1 - stage) + (v - 1) p + 1
}

TEST(MemoryUse, ShardsStateAsTheStagesOfZeroDo) {
  const Model model = preset_model("gpt3-175b");
  const auto bytes_a_weight = [&](Zero zero) {
    const Plan request{.dp = 4, .zero = zero, .gradient_precision = Precision::bf16};
    const StageMemory use = resolve_on(model, request, 4).memory.stages[0];
    return static_cast<double>((use.weights + use.gradients + use.optimizer).count) /
           total_parameters(model);
  };
  EXPECT_DOUBLE_EQ(bytes_a_weight(Zero::none), 16);
  EXPECT_DOUBLE_EQ(bytes_a_weight(Zero::optimizer), 4 + (12.0 / 4));
  // A bucket in use is one of 96 layers, at 2 bytes a weight.
  EXPECT_NEAR(bytes_a_weight(Zero::gradients), 2 + (14.0 / 4) + (2.0 / 96), 0.001);
  EXPECT_NEAR(bytes_a_weight(Zero::weights), (16.0 / 4) + (3 * 2.0 / 96), 0.001);
}

TEST(RunArithmetic, TurnsAStepTimeIntoRatesAndDays) {
  const Plan plan = resolve_on(small_gpt(), {.dp = 4, .global_batch = 8, .seq_len = 500}, 5).plan;
  const Throughput rates = throughput(small_gpt(), plan, h100_machine(5).npu, 2s);
  EXPECT_EQ(rates.tokens_per_second, 2000);
  EXPECT_EQ(rates.tokens_per_second_per_npu, 500);
  EXPECT_DOUBLE_EQ(rates.mfu, 500 * flops_per_token(small_gpt(), 500) / 989e12);

  const RunEstimate run = estimate_run({.tokens = 2000.0 * 86'400 * 200}, plan, 2s);
  EXPECT_DOUBLE_EQ(run.length.days, 200);
  EXPECT_DOUBLE_EQ(run.length.npu_hours, 200 * 24 * 4);
  EXPECT_FALSE(run.with_failures);
}

TEST(RunArithmetic, AgreesWithYoungWhenFailuresAreRare) {
  const Plan plan = resolve_on(small_gpt(), {.dp = 365}, 365).plan;
  TrainingRun run{.failure_rate = 1, .checkpoint_time = 3s, .restart_time = 432s};
  // A failure a day: sqrt(2 x 3 x 86,400) = 720 s. Checkpoints and lost work each cost 1/240, and
  // restarts 1/200.
  const RunWithFailures daily = *estimate_run(run, plan, 1s).with_failures;
  EXPECT_DOUBLE_EQ(daily.seconds_between_failures, 86'400);
  EXPECT_NEAR(daily.checkpoint_interval_seconds, 720, 3);
  EXPECT_NEAR(daily.goodput, 1 - (2.0 / 240) - (1.0 / 200), 2e-4);
  run.failure_rate = 1e6;
  EXPECT_THAT(refusal([&] { return estimate_run(run, plan, 1s); }), HasSubstr("never finish"));
}

}  // namespace
}  // namespace astra::testing
