// Launch files as workloads, and plans written back as launch files.

#include <gmock/gmock.h>

#include "astra_core/random.hpp"
#include "simulation/load_job.hpp"
#include "simulation/settings/resolve.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "workloads/launch/command_line.hpp"
#include "workloads/launch/megatron_log.hpp"
#include "workloads/launch/write_launch.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/planning/planner.hpp"

namespace astra {

using namespace workloads;
using namespace simulation;

namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view kSmallMegatron =
    "--num-layers 24 --hidden-size 1024 --num-attention-heads 16 --seq-length 512\n"
    "--max-position-embeddings 512 --micro-batch-size 2 --vocab-size 50257 --bf16\n";

struct LaunchedJob {
  Settings settings;
  Model model;
  ResolvedPlan resolved;

  [[nodiscard]] const Plan& plan() const { return resolved.plan; }
  [[nodiscard]] WrittenLaunch written() const {
    return write_launch(model, plan(), resolved.memory.layers, settings.cluster.npu,
                        settings.jobs.front().workload.path)
        .value();
  }
  [[nodiscard]] bool has_the_step_of(const LaunchedJob& other) const {
    const auto programs = [](const LaunchedJob& job) {
      return generate_step(job.model, job.plan(), job.settings.cluster.npu).programs;
    };
    return plan().ranks() == other.plan().ranks() &&
           std::ranges::equal(programs(*this), programs(other),
                              [](const auto& one, const auto& two) { return *one == *two; });
  }
};

class Launches : public ::testing::Test {
 protected:
  static LaunchedJob load(const std::string& workload, std::uint32_t npus,
                          std::vector<Option> options = {}) {
    options.insert(options.end(), {{"workload", workload}, {"cluster", "dgx-h100"}});
    if (npus > 0) options.push_back({"npus", std::to_string(npus)});
    LaunchedJob job{resolve_settings(options)};
    const Job& first = job.settings.jobs.front();
    Warnings warnings;
    job.model = load_model(first, nullptr, warnings);
    const std::uint32_t size = std::max(job.settings.npus, first.npus);
    job.resolved = resolve_plan(job.model, first.training->plan,
                                {job.settings.cluster.npu, size, 8}, warnings);
    return job;
  }
  LaunchedJob file(std::string_view text, std::uint32_t npus, std::vector<Option> options = {}) {
    return load(scratch_.write(fmt::format("launch{}", files_++), text), npus, std::move(options));
  }
  LaunchedJob megatron(std::string_view more, std::uint32_t npus = 16,
                       std::vector<Option> options = {}) {
    return file(fmt::format("{}{}\n", kSmallMegatron, more), npus, std::move(options));
  }
  std::string refused(std::string_view text) {
    return testing::refusal([&] { return file(text, 16); });
  }
  std::string refused_megatron(std::string_view more) {
    return refused(fmt::format("{}{}\n", kSmallMegatron, more));
  }

  testing::Scratch scratch_;
  int files_ = 0;
};

TEST_F(Launches, OfMegatronHaveItsDefaults) {
  const LaunchedJob job = megatron("--tensor-model-parallel-size 4");
  // GPT-2's 12 h^2 + 13 h a layer, a vocabulary padded to 128 x 4, 512 positions and a last norm.
  EXPECT_EQ(total_parameters(job.model),
            (24 * ((12.0 * 1024 * 1024) + (13 * 1024))) + ((50'688.0 + 512 + 2) * 1024));
  EXPECT_TRUE(job.model.dropout);
  EXPECT_EQ(job.plan().stack.name, "megatron-lm");
  EXPECT_EQ(job.plan().global_batch, 2 * 4);
  EXPECT_EQ(job.plan().zero, Zero::none);
  EXPECT_EQ(job.plan().gradient_precision, Precision::fp32);
  EXPECT_FALSE(job.plan().sequence_parallel);
  EXPECT_THAT(job.settings.warnings.list(), IsEmpty());
  EXPECT_EQ(megatron("--swiglu").model.dense_width(), 2688);
  EXPECT_EQ(megatron("--num-query-groups 4").model.kv_head_count(), 16);
  EXPECT_EQ(
      megatron("--num-experts 8 --tensor-model-parallel-size 2 --sequence-parallel").plan().etp, 2);
}

TEST_F(Launches, OfMegatronShareLayersAsItDoes) {
  const auto layers = [&](std::string_view more) {
    return megatron(fmt::format("--pipeline-model-parallel-size 4 --global-batch-size 64 {}", more))
        .resolved.memory.layers;
  };
  EXPECT_THAT(layers("--num-layers-per-virtual-pipeline-stage 3"),
              ElementsAre(3, 3, 3, 3, 3, 3, 3, 3));
  EXPECT_THAT(layers("--decoder-last-pipeline-num-layers 3"), ElementsAre(7, 7, 7, 3));
  EXPECT_THAT(
      layers("--num-layers 22 --account-for-embedding-in-pipeline-split "
             "--account-for-loss-in-pipeline-split --num-virtual-stages-per-pipeline-rank 2"),
      ElementsAre(2, 3, 3, 3, 3, 3, 3, 2));
  EXPECT_THAT(layers("--pipeline-model-parallel-layout 'Et*6|(ttt|)*6,L'"),
              ElementsAre(6, 3, 3, 3, 3, 3, 3, 0));
  EXPECT_THAT(layers("--hybrid-override-pattern 'M-|M*-|M-M|-'"), ElementsAre(2, 3, 3, 1));
  EXPECT_EQ(megatron("--pipeline-model-parallel-size 4 --recompute-granularity full "
                     "--recompute-method block --recompute-num-layers 3")
                .plan()
                .recompute_layers,
            0.5);
}

TEST_F(Launches, OfMegatronListTheirKindsOfLayer) {
  const Model deep = megatron("--num-experts 8 --moe-layer-freq '([0]*3+[1]*21)'").model;
  EXPECT_EQ(deep.dense_layers, 3);
  EXPECT_THAT(megatron("--num-experts 8 --moe-layer-freq 3").model.feed_forward_pattern,
              ElementsAre(FeedForward::experts, FeedForward::dense, FeedForward::dense));
  const Model windowed = megatron("--window-size 127,0 --window-attn-skip-freq 2").model;
  EXPECT_EQ(windowed.window, 128);
  EXPECT_THAT(windowed.mixer_pattern, ElementsAre(Mixer::windowed, Mixer::full));
}

TEST_F(Launches, ReadAlikeFromAnUntidyFileACommandLineAndALog) {
  const LaunchedJob plain =
      megatron("--pipeline-model-parallel-size 2 --global-batch-size 32 --no-rope-fusion");
  const LaunchedJob untidy = file(
      "\xEF\xBB\xBF# The job\r\n\r\n  --num-layers=24 \\\r\n--hidden_size \"1024\"  # wide\r\n"
      "--num-attention-heads 16 --seq-length 512 --max-position-embeddings 512 --bf16 --lr -1\r\n"
      "--micro-batch-size 8 --micro-batch-size 2 --vocab-size 50257 --save 'my # folder'\r\n"
      "--pipeline-model-parallel-size 2 --data-args-path blend.py --global-batch-size 32",
      16);
  EXPECT_TRUE(untidy.has_the_step_of(plain));
  const LaunchedJob passed =
      load(inline_launch(std::vector<std::string>{"--nnodes",
                                                  "2",
                                                  "--nproc_per_node=8",
                                                  "pretrain_gpt.py",
                                                  "--num-layers",
                                                  "24",
                                                  "--hidden-size",
                                                  "1024",
                                                  "--num-attention-heads",
                                                  "16",
                                                  "--seq-length",
                                                  "512",
                                                  "--max-position-embeddings",
                                                  "512",
                                                  "--micro-batch-size",
                                                  "2",
                                                  "--vocab-size",
                                                  "50257",
                                                  "--bf16",
                                                  "--pipeline-model-parallel-size",
                                                  "2",
                                                  "--global-batch-size",
                                                  "32",
                                                  "--save",
                                                  "it's $HOME"}),
           0);
  EXPECT_TRUE(passed.has_the_step_of(plain));

  std::string log =
      "\x1b[32mstarting\n0: ------------------------ arguments ------------------------\n";
  for (const char* line : {"attention_backend ... AttnBackend.auto",
                           "bf16 ... True",
                           "cp_comm_type ... ['p2p']",
                           "fp8 ... None",
                           "global_batch_size ... 32",
                           "hidden_size ... 1024",
                           "kv_lora_rank ... 32",
                           "max_position_embeddings ... 512",
                           "micro_batch_size ... 2",
                           "no_load_optim ... None",
                           "num_attention_heads ... 16",
                           "num_layers ... 24",
                           "optimizer ... adam",
                           "overlap_p2p_comm ... False",
                           "pipeline_model_parallel_size ... 2",
                           "seq_length ... 512",
                           "some_forks_own ... 3",
                           "transformer_impl ... transformer_engine",
                           "vocab_size ... None",
                           "world_size ... 16"}) {
    log += fmt::format("0:   {}\x1b[0m\r3: NCCL INFO . . ready\r\n", line);
  }
  log +=
      "0: -------------------- end of arguments ---------------------\n"
      "0:  > padded vocab (size: 50257) with 47 dummy tokens (new size: 50304)\n"
      "15:  iteration 10/99 | elapsed time per iteration (ms): 2500.0 | lm loss: 9 |\n"
      "15:  iteration 20/99 | elapsed time per iteration (ms): 812.5 | lm loss: 8 |\n"
      "15:  iteration 30/99 | elapsed time per iteration (ms): 81";
  const LaunchedJob logged = file(log, 0);
  EXPECT_TRUE(logged.has_the_step_of(plain));
  EXPECT_THAT(logged.settings.warnings.list(), IsEmpty());
  EXPECT_THAT(logged_step_seconds(log), ElementsAre(2.5, 0.8125));
}

TEST_F(Launches, NameWhatChangesTheTimeAndIsNotModelled) {
  EXPECT_THAT(
      megatron("--optimizer muon --cuda-graph-impl local --no-gradient-accumulation-fusion "
               "--fp8-recipe mxfp8 --our-own-kernel --lr 1 --log-interval 5")
          .settings.warnings.list(),
      ElementsAre(AllOf(HasSubstr("--optimizer \"muon\""), HasSubstr("--cuda-graph-impl"),
                        HasSubstr("--no-gradient-accumulation-fusion"), Not(HasSubstr("mxfp8"))),
                  AllOf(HasSubstr("--our-own-kernel"), Not(HasSubstr("--lr")))));
  EXPECT_THAT(file("[training]\ndtype = 'bfloat16'\nsteps = 5\n", 8).settings.warnings.list(),
              ElementsAre(HasSubstr("training.dtype")));
}

TEST_F(Launches, AreRefusedWithThePlaceAndTheFix) {
  EXPECT_THAT(refused_megatron("--tensor-model-paralel-size 2"),
              AllOf(HasSubstr(":3:"), HasSubstr("--tensor-model-parallel-size?")));
  EXPECT_THAT(refused_megatron("--global-batch-size $GBS"),
              AllOf(HasSubstr(":3:"), HasSubstr("shell")));
  EXPECT_THAT(refused_megatron("--pipeline-model-parallel-size 5"),
              HasSubstr("24 layers do not divide"));
  EXPECT_THAT(refused_megatron("--num-experts 4 --moe-layer-freq [1]*9"),
              HasSubstr("lists 9 layers"));
  EXPECT_THAT(refused_megatron("--num-experts 4 --moe-layer-freq [1]*4096*4096"),
              HasSubstr("neither"));
  EXPECT_THAT(
      refused_megatron(
          "--pipeline-model-parallel-size 2 --pipeline-model-parallel-layout (t*4096)*4096"),
      HasSubstr("too long"));
  EXPECT_THAT(refused("--num-layers 2 --hidden-size 64"), HasSubstr("--num-attention-heads"));
  EXPECT_THAT(refused("--num-layers 2 --hidden-size 64 --num-attention-heads 4 --seq-length 8 "
                      "--micro-batch-size 1"),
              HasSubstr("--set model.vocabulary"));
  EXPECT_THAT(refused("#!/bin/bash\ntorchrun pretrain_gpt.py --hidden-size 64\n"),
              HasSubstr("shell script"));
  EXPECT_THAT(
      refused("------------------------ arguments ------------------------\n  bf16 ... True\n"),
      HasSubstr("no end"));
  EXPECT_THAT(refused("[model]\nflavor = \"13B\"\n"), AllOf(HasSubstr(":2:"), HasSubstr("405B")));
  EXPECT_THAT(refused("[model]\nflavor = 8B\n"), AllOf(HasSubstr(":2:"), HasSubstr("TOML")));
  EXPECT_THAT(refused("[training]\nseq_lem = 8\n"), HasSubstr("training.seq_len?"));
}

TEST_F(Launches, YieldToFlagsAndMayLeaveTheirPlansOpen) {
  constexpr std::string_view kMore =
      "--pipeline-model-parallel-size 4 --decoder-last-pipeline-num-layers 3 --overlap-grad-reduce";
  const LaunchedJob changed = megatron(
      kMore, 16,
      {{"pp", "2"}, {"stack", "selene"}, {"global-batch", "16"}, {"set", "model.layers=6"}});
  EXPECT_THAT(changed.resolved.memory.layers, ElementsAre(3, 3));
  EXPECT_EQ(changed.plan().global_batch, 16);
  EXPECT_EQ(changed.plan().stack.name, "selene");
  EXPECT_TRUE(changed.plan().overlap_gradients);
  const Plan open = megatron(kMore, 16, {{"set", "launch_plan=open"}, {"global-batch", "16"}})
                        .settings.jobs.front()
                        .training->plan;
  EXPECT_FALSE(open.gives_a_degree());
  EXPECT_EQ(open.recompute, Recompute::automatic);
  EXPECT_EQ(open.seq_len, 512);
}

TEST_F(Launches, LoseWhatAFlagTakesAway) {
  const Plan flat = megatron(
                        "--pipeline-model-parallel-size 4 --global-batch-size 64 "
                        "--num-layers-per-virtual-pipeline-stage 3",
                        16, {{"pp", "1"}})
                        .plan();
  EXPECT_EQ(flat.pp * flat.vpp, 1);
  const Plan titan = file(
                         "[parallelism]\npipeline_parallel_degree = 2\n"
                         "pipeline_parallel_schedule = \"ZBVZeroBubble\"\n",
                         16, {{"pp", "1"}})
                         .plan();
  EXPECT_EQ(titan.pp * titan.vpp, 1);
  EXPECT_EQ(titan.keep_weights, KeepWeights::pass);
  EXPECT_FALSE(titan.keep_gradients);
  const Plan dense =
      megatron("--num-experts 8 --expert-model-parallel-size 4", 16, {{"set", "model.experts=0"}})
          .plan();
  EXPECT_EQ(dense.ep * dense.etp, 1);
}

TEST_F(Launches, SplitExpertsByAFlagsTensorDegreeUnlessTheyHaveTheirOwn) {
  const auto etp = [&](std::string_view more) {
    return megatron(
               fmt::format("--num-experts 8 --tensor-model-parallel-size 2 --sequence-parallel {}",
                           more),
               16, {{"tp", "4"}})
        .plan()
        .etp;
  };
  EXPECT_EQ(etp(""), 4);
  EXPECT_EQ(etp("--expert-tensor-parallel-size 2"), 2);
}

TEST_F(Launches, OfTorchtitanHaveItsDefaults) {
  const LaunchedJob job = file("[model]\nflavor = \"8B\"\n", 16);
  EXPECT_EQ(total_parameters(job.model), 8'030'261'248);
  EXPECT_EQ(job.plan().global_batch, 8 * 16);
  EXPECT_EQ(job.plan().seq_len, 2048);
  EXPECT_EQ(job.plan().zero, Zero::weights);
  // Its default is "selective" with the option 2, which recomputes every second layer whole.
  EXPECT_EQ(job.plan().recompute, Recompute::full);
  EXPECT_EQ(job.plan().recompute_layers, 0.5);
  EXPECT_EQ(job.plan().fused, kFusedNorms | kFusedOptimizer);

  const LaunchedJob piped = file(
      "[model]\nname = 'qwen3'\nflavor = '8B'\n[parallelism]\ndata_parallel_replicate_degree = 2\n"
      "data_parallel_shard_degree = 2\ncontext_parallel_degree = 2\npipeline_parallel_degree = 2\n"
      "pipeline_parallel_schedule = 'interleaved1f1b'\n",
      0);
  EXPECT_EQ(piped.plan().ranks(), 16);
  EXPECT_EQ(piped.plan().shards(), 4);
  EXPECT_EQ(piped.plan().keep_weights, KeepWeights::step);
  EXPECT_THAT(piped.resolved.memory.layers, ElementsAre(9, 10, 9, 8));
}

TEST_F(Launches, OfTorchtitanHaveTheSizesOfTheirNames) {
  for (const auto& [name, flavour, billions] : {std::tuple{"llama4", "17bx16e", 108.0},
                                                {"llama4", "17bx128e_irope", 401.0},
                                                {"qwen3", "0.6B", 0.6},
                                                {"qwen3", "1.7B", 1.7},
                                                {"qwen3", "4B", 4.0},
                                                {"qwen3", "14B", 14.8},
                                                {"deepseek_v3", "16B", 15.7},
                                                {"deepseek_v3", "236B", 236.0},
                                                {"llama3", "8B_flex", 8.0}}) {
    const Model model =
        file(fmt::format("[model]\nname = '{}'\nflavor = '{}'\n", name, flavour), 8).model;
    EXPECT_NEAR(total_parameters(model) / 1e9 / billions, 1, 0.015) << flavour;
  }
}

TEST_F(Launches, ThatAreWrittenReadBackToTheSameStep) {
  Random random{7};
  const auto any = [&](std::initializer_list<const char*> choices) {
    return std::string{
        std::data(choices)[random.below(static_cast<std::uint32_t>(choices.size()))]};
  };
  for (const char* model : {"llama3-8b", "gpt-oss-20b", "deepseek-v3.2", "qwen3-next-80b-a3b",
                            "nemotron-h-56b", "qwen3-32b", "qwen3-30b-a3b"}) {
    const bool is_titan = std::string_view{model}.starts_with("qwen3-3");
    const std::string stack = is_titan ? "torchtitan" : any({"megatron-lm", "nemo-25.02"});
    std::vector<Option> options{{"stack", stack},
                                {"tp", any({"1", "2"})},
                                {"pp", any({"2", "4"})},
                                {"vpp", any({"1", "2"})},
                                {"cp", any({"1", "2"})},
                                {"global-batch", "64"},
                                {"precision", any({"bf16", "fp8"})},
                                {"recompute", any({"none", "selective", "full"})},
                                {"set", "plan.layer_split=time"}};
    if (std::string_view{model}.ends_with("a3b")) options.push_back({"ep", "4"});
    if (is_titan)
      options.insert(options.end(),
                     {{"set", "plan.keep_weights=step"}, {"set", "plan.keep_gradients=true"}});
    const LaunchedJob job = load(model, 32, options);
    const WrittenLaunch written = job.written();
    options = {{"stack", stack}};
    for (const std::string& setting : written.unsaid) options.push_back({"set", setting});
    EXPECT_TRUE(file(written.text, 32, options).has_the_step_of(job)) << written.text;
    EXPECT_THAT(written.unsaid, IsEmpty()) << written.text;
  }
}

TEST_F(Launches, ThatAreWrittenKeepTheUsersOwnArgumentsAndNameWhatTheyCannotSay) {
  const LaunchedJob job =
      megatron("--lr 3e-4 --save 'a; b' --recompute-activations --fp8-format e4m3", 16,
               {{"tp", "4"}, {"recompute", "full"}, {"set", "plan.lora_rank=8"}});
  const WrittenLaunch written = job.written();
  EXPECT_THAT(written.text, AllOf(HasSubstr("--lr 3e-4\n"), HasSubstr("--save 'a; b'\n"),
                                  HasSubstr("e4m3"), Not(HasSubstr("--recompute-activations"))));
  EXPECT_THAT(written.plan_arguments, Contains("--tensor-model-parallel-size 4"));
  EXPECT_THAT(written.unsaid, ElementsAre("plan.lora_rank=8"));
  EXPECT_TRUE(file(written.text, 16, {{"set", "plan.lora_rank=8"}}).has_the_step_of(job));

  const LaunchedJob titan =
      file("[optimizer]\nlr = 0.5\n[training]\nbatch_size = 4\n", 16, {{"micro-batch", "2"}});
  EXPECT_THAT(titan.written().text,
              AllOf(HasSubstr("lr = 0.5"), HasSubstr("local_batch_size = 2")));
  EXPECT_TRUE(file(titan.written().text, 16).has_the_step_of(titan));
}

}  // namespace
}  // namespace astra
