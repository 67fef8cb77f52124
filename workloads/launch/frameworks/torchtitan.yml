# The keys of a torchtitan job, with the defaults and the models of torchtitan 0.2.2.
stack: torchtitan

# These decide the model or the plan.
read:
  model.name: llama3
  model.flavor: debugmodel
  model.converters: null
  optimizer.implementation: fused
  training.local_batch_size: 8
  training.global_batch_size: -1
  training.seq_len: 2048
  training.steps: 10000
  training.enable_cpu_offload: false
  parallelism.data_parallel_replicate_degree: 1
  parallelism.data_parallel_shard_degree: -1
  parallelism.fsdp_reshard_after_forward: default
  parallelism.tensor_parallel_degree: 1
  parallelism.disable_loss_parallel: false
  parallelism.enable_async_tensor_parallel: false
  parallelism.pipeline_parallel_degree: 1
  parallelism.module_fqns_per_model_part: null
  parallelism.pipeline_parallel_first_stage_less_layers: 1
  parallelism.pipeline_parallel_last_stage_less_layers: 1
  parallelism.pipeline_parallel_layers_per_stage: null
  parallelism.pipeline_parallel_schedule: 1F1B
  parallelism.pipeline_parallel_schedule_csv: ""
  parallelism.pipeline_parallel_microbatch_size: 1
  parallelism.context_parallel_degree: 1
  parallelism.context_parallel_rotate_method: allgather
  parallelism.expert_parallel_degree: 1
  parallelism.expert_tensor_parallel_degree: 1
  parallelism.expert_parallel_comm_backend: standard
  activation_checkpoint.mode: selective
  activation_checkpoint.selective_ac_option: 2
  checkpoint.enable: false
  checkpoint.load_only: false
  checkpoint.interval: 500
  checkpoint.interval_type: steps
  checkpoint.async_mode: disabled
  compile.enable: false
  compile.components: [model, loss]
  quantize.linear.float8.enable_fsdp_float8_all_gather: false

# The names of earlier releases.
aliases:
  training.batch_size: training.local_batch_size
  training.compile: compile.enable
  checkpoint.enable_checkpoint: checkpoint.enable
  training.data_parallel_replicate_degree: parallelism.data_parallel_replicate_degree
  training.data_parallel_shard_degree: parallelism.data_parallel_shard_degree
  training.tensor_parallel_degree: parallelism.tensor_parallel_degree
  experimental.enable_async_tensor_parallel: parallelism.enable_async_tensor_parallel
  experimental.pipeline_parallel_degree: parallelism.pipeline_parallel_degree
  experimental.pipeline_parallel_schedule: parallelism.pipeline_parallel_schedule
  experimental.context_parallel_degree: parallelism.context_parallel_degree
  float8.enable_fsdp_float8_all_gather: quantize.linear.float8.enable_fsdp_float8_all_gather
  float8.recipe_name: quantize.linear.float8.recipe_name

# These change a step's time or its memory, and astra leaves them out. Each has its default.
not_modelled:
  job.custom_config_module: ""
  optimizer.early_step_in_backward: false
  training.dtype: float32
  training.mixed_precision_param: bfloat16
  training.mixed_precision_reduce: float32
  parallelism.pipeline_parallel_expert_parallel_overlap: true
  parallelism.context_parallel_load_balancer: headtail
  compile.backend: inductor
  quantize.linear.float8.recipe_name: tensorwise
  quantize.linear.float8.emulate: false
  fault_tolerance.enable: false
  experimental.custom_import: ""
  debug.deterministic: false

only_with:
  quantize.linear.float8.recipe_name: model.converters
  quantize.linear.float8.emulate: model.converters

# These change what is learnt, logged or saved, or tune something that is named above. A star stands
# for any letters.
no_effect: [
  "job.*", "profiling.*", "metrics.*", "lr_scheduler.*", "checkpoint.*", "comm.*", "validation.*",
  "debug.*", "memory_estimation.*", "fault_tolerance.*", "quantize.*", "float8.*",
  model.hf_assets_path, model.tokenizer_path, model.print_after_conversion, optimizer.name,
  optimizer.lr, "optimizer.beta*", optimizer.eps, optimizer.weight_decay, "training.dataset*",
  "training.dataloader.*", training.max_norm, "training.gc_*", training.seed, training.warmup_steps,
  "activation_checkpoint.per_op_*", activation_checkpoint.early_stop, "activation_checkpoint.*budget*",
  activation_checkpoint.preserve_rng_state, activation_checkpoint.determinism_check,
  activation_checkpoint.debug, experimental.custom_args_module]

# By name and flavour, each as a model file. A flavour that ends in _flex, _flex_attn, _varlen or
# _varlen_attn has the shape of the one without.
models:
  llama3:
    8B: {base: llama3-8b}
    70B: {base: llama3-70b}
    405B: {base: llama3-405b}
    debugmodel: {layers: 6, hidden: 256, heads: 16, feed_forward: 768, vocabulary: 2048}
  llama4:
    17bx16e: {base: llama4-scout, qk_norm: false, mixer_pattern: auto, window: 0}
    17bx128e: {base: llama4-maverick, mixer_pattern: auto, window: 0}
    17bx16e_irope: {base: llama4-scout, qk_norm: false, mixer_pattern: full+3 x chunked}
    17bx128e_irope: {base: llama4-maverick, mixer_pattern: full+3 x chunked}
    debugmodel: {layers: 6, hidden: 256, heads: 16, feed_forward: 768, vocabulary: 2048, experts: 8,
                 experts_per_token: 1, expert_feed_forward: 512, shared_experts: 1,
                 feed_forward_pattern: dense+experts}
    debugmodel_irope: {layers: 6, hidden: 256, heads: 16, feed_forward: 768, vocabulary: 2048,
                       experts: 8, experts_per_token: 1, expert_feed_forward: 512, shared_experts: 1,
                       feed_forward_pattern: dense+experts, mixer_pattern: full+3 x chunked,
                       window: 256}
  qwen3:
    0.6B: {base: qwen3-32b, layers: 28, hidden: 1024, heads: 16, feed_forward: 3072,
           tied_embeddings: true}
    1.7B: {base: qwen3-32b, layers: 28, hidden: 2048, heads: 16, feed_forward: 6144,
           tied_embeddings: true}
    4B: {base: qwen3-32b, layers: 36, hidden: 2560, heads: 32, feed_forward: 9728,
         tied_embeddings: true}
    8B: {base: qwen3-32b, layers: 36, hidden: 4096, heads: 32, feed_forward: 12288}
    14B: {base: qwen3-32b, layers: 40, heads: 40, feed_forward: 17408}
    32B: {base: qwen3-32b}
    30B-A3B: {base: qwen3-30b-a3b}
    235B-A22B: {base: qwen3-235b-a22b}
    debugmodel: {base: qwen3-32b, layers: 8, hidden: 256, heads: 16, feed_forward: 3072,
                 vocabulary: 2048, tied_embeddings: true}
    debugmodel_moe: {base: qwen3-30b-a3b, layers: 8, hidden: 256, heads: 16, kv_heads: 8, experts: 64,
                     vocabulary: 2048}
  deepseek_v3:
    16B: {base: deepseek-v3, layers: 27, hidden: 2048, heads: 16, query_rank: 0, feed_forward: 10944,
          vocabulary: 102400, dense_layers: 1, experts: 64, experts_per_token: 6, shared_experts: 2,
          expert_feed_forward: 1408, expert_groups: 1, expert_groups_per_token: auto}
    236B: {base: deepseek-v3, layers: 60, hidden: 5120, feed_forward: 12288, vocabulary: 102400,
           dense_layers: 1, experts: 160, experts_per_token: 6, shared_experts: 2,
           expert_feed_forward: 1536, expert_groups_per_token: 3}
    671B: {base: deepseek-v3}
    debugmodel: {base: deepseek-v3, layers: 6, hidden: 256, heads: 16, query_rank: 0,
                 feed_forward: 1024, vocabulary: 2048, dense_layers: 1, experts: 8,
                 experts_per_token: 3, shared_experts: 2, expert_feed_forward: 256, expert_groups: 1,
                 expert_groups_per_token: auto}
  gpt_oss:
    20b: {base: gpt-oss-20b}
    120b: {base: gpt-oss-120b}
    debugmodel: {base: gpt-oss-20b, layers: 4, hidden: 256, experts: 8}
