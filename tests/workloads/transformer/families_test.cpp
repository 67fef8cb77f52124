#include <map>

#include <gmock/gmock.h>

#include "tests/support/refusal.hpp"
#include "tests/support/scratch.hpp"
#include "workloads/transformer/family.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::testing {

using namespace workloads;

namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class ModelFamilies : public ::testing::Test {
 protected:
  /// `keys` are JSON's entries, each after a comma.
  Model read(std::string_view type, std::string_view keys = "") {
    warnings_ = {};
    return read_model(
        scratch_.write("config.json",
                       fmt::format("// Ours\n{{\"model_type\": \"{}\"{}}}", type, keys)),
        warnings_);
  }
  std::string refused(std::string_view type, std::string_view keys = "") {
    return refusal([&] { return read(type, keys); });
  }

  Scratch scratch_;
  Warnings warnings_;
};

TEST_F(ModelFamilies, HaveTheSizesOfTheModelsThatTheirDefaultsDescribe) {
  // Billions, as their makers give them.
  const std::map<std::string, double> sizes{
      {"llama", 6.74},      {"mistral", 7.24}, {"mixtral", 46.7}, {"deepseek_v3", 671},
      {"qwen2_moe", 14.3},  {"gemma", 8.54},   {"gemma2", 2.61},  {"phi3", 3.82},
      {"starcoder2", 3.03}, {"glm4", 9.4},     {"gpt2", 0.124}};
  for (const auto& [type, billions] : sizes) {
    EXPECT_NEAR(total_parameters(read(type)) / 1e9 / billions, 1, 0.01) << type;
    EXPECT_THAT(warnings_.list(), Contains(HasSubstr("their family's defaults"))) << type;
  }
}

TEST_F(ModelFamilies, HaveTheParametersThatTransformersCounts) {
  struct Counted {
    std::string_view type;
    double parameters;  ///< Of eight layers, as transformers 5.17 builds them.
    std::string_view keys = {};
  };
  const std::vector<Counted> models{
      {"afmoe", 4'972'810'688, R"(, "num_key_value_heads": 4)"},
      {"apertus", 2'550'208'528},
      {"bamba", 3'161'838'848, R"(, "attn_layer_indices": [1, 4])"},
      {"bloom", 16'456'448},
      {"cohere2", 8'673'894'400},
      {"deepseek_v2", 10'282'225'664, R"(, "num_experts_per_tok": 6)"},
      {"deepseek_v3", 61'140'245'504},
      {"deepseek_v32", 61'251'920'896},
      {"ernie4_5", 219'169'792},
      {"ernie4_5_moe", 5'936'131'008},
      {"exaone4", 2'986'416'128},
      {"falcon", 1'952'038'784},
      {"falcon_h1", 2'915'175'424},
      {"gemma", 3'001'076'736},
      {"gemma2", 1'212'754'176},
      {"gemma3", 1'227'061'504},
      {"glm4", 2'873'270'272},
      {"glm4_moe", 17'875'406'848, R"(, "head_dim": 128)"},
      {"glm4_moe_lite", 5'166'247'936},
      {"glm_moe_dsa", 52'492'890'112},
      {"gpt2", 96'088'320},
      {"gpt_bigcode", 87'426'304},
      {"gpt_neox", 4'244'238'336},
      {"gpt_oss", 26'862'911'296},
      {"gptj", 2'023'777'504},
      {"granitemoe", 9'456'390'144},
      {"granitemoehybrid", 9'810'649'216,
       R"(, "layer_types": ["mamba", "mamba", "mamba", "mamba", "mamba", "attention"])"},
      {"granitemoeshared", 9'557'053'440, R"(, "shared_intermediate_size": 1024)"},
      {"jamba", 13'295'237'088},
      {"kimi_linear", 13'861'678'944},
      {"llama", 1'881'214'976},
      {"llama4", 12'135'715'840, R"(, "interleave_moe_layer_step": 2)"},
      {"mamba", 68'788'992},
      {"mamba2", 1'145'560'064},
      {"minimax", 12'040'097'792},
      {"minimax_m2", 30'578'945'024},
      {"ministral", 2'007'044'096, R"(, "head_dim": 128)"},
      {"mistral", 2'007'044'096},
      {"mistral4", 27'273'541'632},
      {"mixtral", 11'872'309'248},
      {"nemotron", 6'266'499'072, R"(, "num_key_value_heads": 8)"},
      {"nemotron_h", 1'598'863'744, R"(, "moe_latent_size": 1024)"},
      {"olmo2", 2'031'226'880},
      {"olmo3", 2'031'226'880},
      {"olmo_hybrid", 2'435'748'072},
      {"olmoe", 6'783'830'016},
      {"opt", 96'887'808},
      {"phi", 612'603'904},
      {"phi3", 1'103'023'104},
      {"phimoe", 10'665'205'760},
      {"qwen2", 3'945'959'424},
      {"qwen2_5_vl", 9'512'902'656},
      {"qwen2_moe", 5'186'816'000},
      {"qwen3", 3'945'863'168},
      {"qwen3_5", 3'764'131'968},
      {"qwen3_5_moe", 7'745'818'752},
      {"qwen3_moe", 5'531'798'528},
      {"qwen3_next", 13'797'675'136},
      {"qwen3_vl_moe", 4'598'763'520, R"(, "tie_word_embeddings": true)"},
      {"seed_oss", 4'727'148'544},
      {"smollm3", 887'654'400},
      {"stablelm", 892'032'000},
      {"starcoder2", 918'833'152},
      {"vaultgemma", 1'212'717'312}};
  for (const auto& [type, parameters, keys] : models) {
    const Model model = read(type, fmt::format(", \"num_hidden_layers\": 8{}", keys));
    EXPECT_NEAR(total_parameters(model) / parameters, 1, 0.001) << type;
  }
}

TEST_F(ModelFamilies, TakeTheLanguageModelOfOneThatAlsoSees) {
  const Model model =
      read("llava", R"(, "tie_word_embeddings": true, "vision_config": {"hidden_size": 8},
      "text_config": {"model_type": "gemma3_text", "num_hidden_layers": 12, "sliding_window_pattern": 3})");
  EXPECT_EQ(model.hidden, 2304);
  EXPECT_THAT(model.mixer_pattern, ElementsAre(Mixer::windowed, Mixer::windowed, Mixer::full));
  EXPECT_THAT(warnings_.list(), Contains(HasSubstr("vision_config is left out")));
  EXPECT_TRUE(
      read("llama4", R"(, "tie_word_embeddings": true, "text_config": {})").tied_embeddings);
}

TEST_F(ModelFamilies, PlaceTheirKindsOfLayerAsTransformersDoes) {
  const auto places = [&](std::string_view type, std::string_view keys, auto kind, auto part) {
    const Model model = read(type, fmt::format(", \"num_hidden_layers\": 8{}", keys));
    std::vector<int> found;
    for (std::uint32_t layer = 0; layer < model.layers; ++layer) {
      if (model.layer_kind(layer).*part == kind) found.push_back(static_cast<int>(layer));
    }
    return found;
  };
  const auto full = [&](std::string_view type, std::string_view keys = "") {
    return places(type, keys, Mixer::full, &LayerKind::mixer);
  };
  const auto experts = [&](std::string_view type, std::string_view keys = "") {
    return places(type, keys, FeedForward::experts, &LayerKind::feed_forward);
  };
  EXPECT_THAT(full("llama4", R"(, "no_rope_layers": [])"), ElementsAre(3, 7));
  EXPECT_THAT(full("gpt_oss"), ElementsAre(1, 3, 5, 7));
  EXPECT_THAT(full("jamba"), ElementsAre(4));
  EXPECT_THAT(full("exaone4", R"(, "sliding_window_pattern": "LLG")"), ElementsAre(2, 5));
  EXPECT_THAT(full("kimi_linear", R"(, "linear_attn_config": {"full_attn_layers": [4, 7]})"),
              ElementsAre(3, 6));
  EXPECT_THAT(full("nemotron_h",
                   R"(, "hybrid_override_pattern": "M*-E", "time_step_limit": [0.0, Infinity])"),
              ElementsAre(1));
  EXPECT_THAT(experts("llama4", R"(, "interleave_moe_layer_step": 3)"), ElementsAre(2, 5));
  EXPECT_THAT(experts("deepseek_v3", R"(, "moe_layer_freq": 2)"), ElementsAre(4, 6));
  EXPECT_THAT(experts("qwen3_moe", R"(, "decoder_sparse_step": 2, "mlp_only_layers": [3])"),
              ElementsAre(1, 5, 7));
}

TEST_F(ModelFamilies, AllReadWithTheirDefaultsWhereThoseMakeAModel) {
  std::map<std::string_view, std::string> lacking{{"deepseek_v2", "add num_experts_per_tok"},
                                                  {"glm4_moe", "does not divide into 96 heads"}};
  for (const Preset& family : model_families()) {
    lacking.try_emplace(family.name, "accepted");
    EXPECT_THAT(refused(family.name), HasSubstr(lacking[family.name]));
  }
}

TEST_F(ModelFamilies, TellNullFromAnAbsentKey) {
  EXPECT_EQ(read("deepseek_v3").query_rank, 1536);
  EXPECT_EQ(read("deepseek_v3", R"(, "q_lora_rank": null)").query_rank, 0);
  EXPECT_EQ(read("mistral").kv_head_count(), 8);
  EXPECT_EQ(read("mistral", R"(, "num_key_value_heads": null)").kv_head_count(), 32);
  EXPECT_EQ(read("qwen3", R"(, "hidden_size": 1024)").value_size(), 128);
}

TEST_F(ModelFamilies, LetDefaultKvHeadsGiveWayToHeadsThatTheyDoNotDivide) {
  constexpr std::string_view kHeads = R"(, "num_attention_heads": 16)";
  EXPECT_EQ(read("qwen2", kHeads).kv_head_count(), 16);
  EXPECT_THAT(warnings_.list(), ::testing::Contains(HasSubstr("default of 32 KV heads")));
  EXPECT_EQ(read("mistral", kHeads).kv_head_count(), 8);
  EXPECT_THAT(refused("qwen2", R"(, "num_key_value_heads": 5)"), HasSubstr("5 KV heads"));
}

TEST_F(ModelFamilies, LetInheritedGroupsGiveWayToExpertsThatTheyDoNotSuit) {
  const auto groups = [&](const std::map<std::string, std::string>& changes) {
    Model model = read_model("deepseek-v3", warnings_);
    change_model(model, changes, warnings_);
    return model.expert_groups;
  };
  // A token takes 8 experts from 4 of 8 groups, which needs two or more experts in each.
  EXPECT_EQ(groups({{"experts", "16"}}), 8);
  EXPECT_THAT(warnings_.list(), ElementsAre());
  EXPECT_EQ(groups({{"experts", "8"}}), 1);
  EXPECT_THAT(warnings_.list(), ElementsAre(HasSubstr("may go to any expert")));
  EXPECT_EQ(groups({{"experts", "20"}}), 1);
  EXPECT_EQ(groups({{"experts_per_token", "129"}}), 1);
  EXPECT_THAT(refusal([&] { return groups({{"experts", "20"}, {"expert_groups", "8"}}); }),
              HasSubstr("do not divide into 8 groups"));

  EXPECT_EQ(read("deepseek_v3", R"(, "n_routed_experts": 8)").expert_groups, 1);
  const auto of_file = [&](std::string_view text) {
    return read_model(scratch_.write("model.yml", text), warnings_).expert_groups;
  };
  EXPECT_EQ(of_file("base: deepseek-v3\nexperts: 8\n"), 1);
  EXPECT_THAT(refusal([&] { return of_file("base: deepseek-v3\nexperts: 8\nexpert_groups: 8\n"); }),
              HasSubstr("cannot find 8 experts"));
}

TEST_F(ModelFamilies, KeepTheirExpertsWhenCutToTheLeadingDenseLayers) {
  Model model = read("deepseek_v3", R"(, "num_hidden_layers": 3)");
  EXPECT_EQ(model.expert_layers(), 0);
  change_model(model, {{"layers", "61"}}, warnings_);
  EXPECT_EQ(model.expert_layers(), 61 - 3);
  EXPECT_EQ(total_parameters(model), total_parameters(read("deepseek_v3")));
}

TEST_F(ModelFamilies, HaveTheirWindowsInTheLayersThatTransformersGivesThem) {
  // At four windows' length, a windowed layer has 1 - (3/4)^2 of the scores.
  const auto share = [&](std::string_view type, std::string_view keys = "") {
    const Model model = read(type, keys);
    double seen = 0;
    for (std::uint32_t layer = 0; layer < model.layers; ++layer) {
      seen += attended_keys(model, model.layer_kind(layer).mixer, 4 * 4096);
    }
    return seen / model.layers / (2 * 4096);
  };
  constexpr double kWindowed = 7.0 / 16;
  EXPECT_DOUBLE_EQ(share("mistral"), kWindowed);
  EXPECT_DOUBLE_EQ(share("mistral", R"(, "sliding_window": null)"), 1);
  EXPECT_DOUBLE_EQ(share("gemma2"), (1 + kWindowed) / 2);
  EXPECT_DOUBLE_EQ(share("qwen2"), 1);
  EXPECT_DOUBLE_EQ(share("qwen2", R"(, "use_sliding_window": true)"), (28 + (4 * kWindowed)) / 32);
  // A token then meets 3,584 keys and not 8,192, in 32 layers of width 4,096, for scores and
  // values.
  EXPECT_DOUBLE_EQ(flops_per_token(read("mistral", R"(, "sliding_window": null)"), 4 * 4096) -
                       flops_per_token(read("mistral"), 4 * 4096),
                   6.0 * (8192 - 3584) * 32 * 4096 * 2);
}

TEST_F(ModelFamilies, ObeyOnlyTheirOwnKeysUnderAnyOfTheirNames) {
  EXPECT_EQ(read("llama", R"(, "num_local_experts": 8)").experts, 0);
  EXPECT_THAT(warnings_.list(), Contains(HasSubstr("has no num_local_experts")));
  EXPECT_THAT(refused("llama", R"(, "num_local_experts": 8, "auto_map": {"AutoModel": "x"})"),
              HasSubstr("num_local_experts"));
  EXPECT_EQ(read("qwen3_moe", R"(, "num_local_experts": 16)").experts, 16);
  EXPECT_EQ(read("gpt2", R"(, "hidden_size": 1536)").hidden, 1536);
  EXPECT_EQ(read("deepseek_v3", R"(, "head_dim": 64, "qk_head_dim": 192)").key_size(), 192);
  EXPECT_THAT(refused("mixtral", R"(, "num_experts": 4, "num_local_experts": 8)"),
              HasSubstr("are one key, and differ"));
}

TEST_F(ModelFamilies, RefuseAnArchitecturalKeyByNameAndPassOverTheRest) {
  for (const char* key :
       {"num_routed_experts", "mamba_state_width", "ffn_inner_dim", "index_window"}) {
    EXPECT_THAT(refused("deepseek_v3", fmt::format(", \"{}\": 64", key)),
                AllOf(HasSubstr("config.json:2"), HasSubstr(key)));
  }
  EXPECT_THAT(refused("llama", R"(, "hiden_size": 64)"), HasSubstr("mean \"hidden_size\""));
  EXPECT_THAT(refused("qwen3", R"(, "layer_types": ["linear_attention"])"),
              HasSubstr("layer_types"));
  EXPECT_EQ(refused("qwen3", R"(, "attention_bias": true, "attention_dropout": 0.0, "top_k": 50,
      "hidden_act": "silu", "layer_types": ["full_attention"], "max_window_layers": 28,
      "chunk_size_feed_forward": 0, "pruned_heads": {}, "cross_attention_hidden_size": null,
      "_attn_implementation_autoset": true, "quantization_config": {"bits": 4}, "eos_token_id": [1],
      "tie_encoder_decoder": false, "layer_norm_epsilon": 1e-5, "pretraining_tp": 1)"),
            "accepted");
}

TEST_F(ModelFamilies, AndPresetsAreNeverOfferedAsEachOthersSpelling) {
  for (const char* type : {"llama5", "qwen4_moe", "deepseek_v33", "gptk", "magistral"}) {
    EXPECT_THAT(refused(type), AllOf(HasSubstr(type), Not(HasSubstr("did you mean"))));
  }
  for (const char* name :
       {"llama2-70b", "llama3-7b", "llama3-80b", "qwen3-32b-a3b", "megatron-1b"}) {
    EXPECT_EQ(suggest_model(name), "") << name;
  }
  EXPECT_EQ(suggest_model("llama3-70"), "llama3-70b");
}

}  // namespace
}  // namespace astra::testing
