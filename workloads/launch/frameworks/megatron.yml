# Megatron-LM's arguments, under the names that its log gives them. The defaults are those of
# commit d98e8a64, of August 2026. A few names are those of earlier releases and of Megatron-DeepSpeed.
stack: megatron-lm

# These decide the model or the plan.
read:
  num_layers: null
  encoder_num_layers: null
  hidden_size: null
  ffn_hidden_size: null
  num_attention_heads: null
  group_query_attention: false
  num_query_groups: null
  num_key_value_heads: null
  kv_channels: null
  swiglu: false
  quick_geglu: false
  normalization: LayerNorm
  add_bias_linear: true
  add_qkv_bias: false
  qk_layernorm: false
  qk_l2_norm: false
  attention_output_gate: false
  hidden_dropout: 0.1
  attention_dropout: 0.1
  position_embedding_type: learned_absolute
  use_rotary_position_embeddings: false
  add_position_embedding: true
  max_position_embeddings: null
  untie_embeddings_and_output_weights: false
  window_size: null
  window_attn_skip_freq: null
  multi_latent_attention: false
  q_lora_rank: null
  kv_lora_rank: 32
  qk_head_dim: 128
  qk_pos_emb_head_dim: 64
  v_head_dim: 128
  experimental_attention_variant: null
  dsa_indexer_n_heads: null
  dsa_indexer_head_dim: null
  dsa_indexer_topk: null
  linear_attention_freq: null
  linear_conv_kernel_dim: 4
  linear_key_head_dim: 128
  linear_value_head_dim: 128
  linear_num_key_heads: 16
  linear_num_value_heads: 32
  hybrid_layer_pattern: null
  mamba_state_dim: 128
  mamba_head_dim: 64
  mamba_num_groups: 8
  mamba_num_heads: null
  num_experts: null
  moe_layer_freq: 1
  moe_router_topk: 2
  moe_ffn_hidden_size: null
  moe_latent_size: null
  moe_shared_expert_intermediate_size: null
  moe_router_num_groups: null
  moe_router_group_topk: null
  mtp_num_layers: null
  vocab_size: null
  padded_vocab_size: null
  pad_vocab_size: true
  make_vocab_size_divisible_by: 128
  vocab_extra_ids: 0
  tokenizer_type: null
  tokenizer_model: null
  vocab_file: null

  world_size: null
  seq_length: null
  encoder_seq_length: null
  micro_batch_size: null
  global_batch_size: null
  train_iters: null
  train_samples: null
  save: null
  save_interval: null
  async_save: false
  non_persistent_save_interval: null
  non_persistent_ckpt_type: null
  tensor_model_parallel_size: 1
  context_parallel_size: 1
  pipeline_model_parallel_size: 1
  expert_model_parallel_size: 1
  expert_tensor_parallel_size: null
  use_tp_pp_dp_mapping: false
  sequence_parallel: false
  tp_comm_overlap: false
  cp_comm_type: p2p
  virtual_pipeline_model_parallel_size: null
  num_layers_per_virtual_pipeline_stage: null
  num_virtual_stages_per_pipeline_rank: null
  pipeline_model_parallel_layout: null
  decoder_first_pipeline_num_layers: null
  decoder_last_pipeline_num_layers: null
  account_for_embedding_in_pipeline_split: false
  account_for_loss_in_pipeline_split: false
  microbatch_group_size_per_vp_stage: null
  overlap_p2p_comm: true
  recompute_activations: false
  checkpoint_activations: false
  recompute_granularity: null
  recompute_method: null
  recompute_num_layers: null
  recompute_modules: null
  moe_layer_recompute: false
  bf16: false
  fp16: false
  fp8: null
  fp8_param_gather: false
  grad_reduce_in_bf16: false
  accumulate_allreduce_grads_in_fp32: false
  main_grads_dtype: fp32
  use_precision_aware_optimizer: false
  exp_avg_dtype: fp32
  exp_avg_sq_dtype: fp32
  use_distributed_optimizer: false
  num_distributed_optimizer_instances: 1
  use_torch_fsdp2: false
  torch_fsdp2_reshard_after_forward: true
  use_megatron_fsdp: false
  data_parallel_sharding_strategy: optim_grads_params
  deepspeed: false
  zero_stage: 1
  overlap_grad_reduce: false
  overlap_param_gather: false
  ddp_bucket_size: null
  optimizer_cpu_offload: false
  cpu_offloading_num_layers: 0
  transformer_impl: transformer_engine
  attention_backend: auto
  use_flash_attn: false
  bias_swiglu_fusion: true
  apply_rope_fusion: true
  moe_token_dispatcher_type: allgather
  moe_enable_deepep: false
  moe_dispatch_fwd_dtype: bf16
  moe_grouped_gemm: false
  moe_expert_capacity_factor: null
  moe_pad_expert_input_to_capacity: false
  overlap_moe_expert_parallel_comm: false

aliases:
  fp8_format: fp8
  fp8_hybrid: fp8
  fp8_e4m3: fp8
  fp4_format: fp4
  bias_linear: add_bias_linear
  position_embedding: add_position_embedding
  rope_fusion: apply_rope_fusion
  overlap_p2p_communication: overlap_p2p_comm
  overlap_p2p_communication_warmup_flush: overlap_p2p_comm_warmup_flush
  microbatch_group_size_per_virtual_pipeline_stage: microbatch_group_size_per_vp_stage
  torch_fsdp2_no_reshard_after_forward: torch_fsdp2_reshard_after_forward
  hybrid_override_pattern: hybrid_layer_pattern
  persistent_save_interval: save_interval
  use_custom_fsdp: use_megatron_fsdp
  use_flash_attn_v2: use_flash_attn
  use_nccl_ub: nccl_ub
  mamba_mem_eff_path: use_mamba_mem_eff_path

# These change a step's time or its memory, and astra leaves them out. Each has its default.
not_modelled:
  fp4: null
  fp8_recipe: [delayed, tensorwise]
  fp8_wgrad: true
  fp8_output_proj: false
  fp8_dot_product_attention: false
  first_last_layers_bf16: false
  te_precision_config_file: null
  kitchen_config_file: null
  kitchen_recipe_number: null
  fp32_residual_connection: false
  fp16_lm_cross_entropy: false
  optimizer: adam
  main_params_dtype: [fp32, float32]
  optimizer_offload_fraction: 1
  overlap_cpu_optimizer_d2h_h2d: false
  fine_grained_activation_offloading: false
  distribute_saved_activations: false
  cuda_graph_impl: none
  enable_cuda_graph: false
  external_cuda_graph: false
  optimizer_cuda_graph: false
  deterministic_mode: false
  batch_invariant_mode: false
  cross_entropy_loss_fusion: false
  gradient_accumulation_fusion: true
  masked_softmax_fusion: true
  bias_dropout_fusion: true
  fused_residual_rmsnorm: false
  use_transformer_engine_op_fuser: false
  disable_jit_fuser: false
  use_mamba_mem_eff_path: true
  mlp_chunks_for_training: 1
  tp_comm_overlap_ag: true
  tp_comm_overlap_rs: true
  tp_comm_bulk_dgrad: true
  tp_comm_bulk_wgrad: true
  tp_comm_overlap_rs_dgrad: false
  hierarchical_context_parallel_sizes: null
  hybrid_context_parallel: false
  gtp_weight_remat_size: 1
  overlap_p2p_comm_warmup_flush: false
  defer_embedding_wgrad_compute: false
  delay_wgrad_compute: false
  mtp_standalone: false
  mtp_use_repeated_layer: false
  overlap_param_gather_with_optimizer_step: false
  ddp_num_buckets: null
  ddp_reduce_scatter_with_fp32_accumulation: false
  outer_dp_sharding_strategy: no_shard
  enable_full_sharding_in_hsdp: false
  megatron_fsdp_grad_comm_dtype: auto
  use_sharp: false
  nccl_ub: false
  nccl_communicator_config_path: null
  moe_shared_expert_overlap: false
  moe_permute_fusion: false
  moe_router_fusion: false
  moe_expert_rank_capacity_factor: null
  moe_paged_stash: false
  dsa_indexer_topk_freq: 1
  enable_mhc_connections: false
  heterogeneous_layers_config_path: null
  heterogeneous_layers_config_encoded_json: null
  decoder_num_layers: null
  decoder_seq_length: null
  spec: null
  yaml_cfg: null
  use_checkpoint_args: false
  freeze_all_layers: false
  rampup_batch_size: null
  step_batch_size_schedule: null
  reset_attention_mask: false
  dataloader_inter_document_masking: false
  sft: false
  perform_rl_step: false
  empty_unused_memory_level: 0

# Arguments that bear on a part only count if the part is there.
only_with:
  fp8_recipe: fp8
  optimizer_offload_fraction: optimizer_cpu_offload
  outer_dp_sharding_strategy: use_megatron_fsdp

# These change what is learnt, logged or saved, or tune something that is named above. A star stands
# for any letters.
no_effect: [
  lr, "lr_*", "*_lr", "*weight_decay*", "*wd_*", "adam_*", "sgd_*", "muon_*", "lion_*", clip_grad,
  "*init*", seed, "*rng*", "*loss_scale*", hysteresis, "*_loss_coeff", "*_loss_scaling_factor",
  "*mup*", "*epsilon", "*_eps", "log_*", "logging_*", "*_logging", "*tensorboard*", "wandb_*",
  "*one_logger*", "app_tag_*", "otel_*", "timing_*", "barrier_with_*", "*straggler*", "*profile*",
  "record_*", "memory_snapshot_*", nvtx_ranges, config_logger_dir, "save_*", load, "load_*",
  "*ckpt*", "*_checkpoint", "*opt_param_scheduler", "async_s*", "replication*", finetune,
  "*reshardable*", verify_integrity, strict_fsdp_dtensor_load, "*eval*", "*valid*", "test_*",
  "exit_*", "*autoresume*", "inprocess_*", "ft_*", "*_ft_*", "fault_*", "rerun_*", "error_injection_*",
  "check_*", "manual_gc*", "*data_path", "*data_args_path", "*cache_path", "dataloader_*",
  "*dataset*", mock_data, split, num_workers, mmap_bin_files, "fim_*", eod_mask_loss,
  reset_position_ids, create_attention_mask_in_dataloader, calculate_per_token_loss, "*tokenizer*",
  merge_file, "tiktoken_*", trust_remote_code, data_impl, "*_msc", msc, "rotary_*",
  "*rope*", "yarn_*", "mscale*", squared_relu, openai_gelu, "*gelu_fusion", glu_linear_offset,
  activation_func_clamp_value, use_fused_weighted_squared_relu, use_te_activation_func,
  apply_layernorm_1p, apply_residual_connection_post_layernorm, apply_query_key_layer_scaling,
  query_key_layer_scaling, "*softmax*", "qk_clip*", persist_layer_norm, bf16_reduced_precision_matmul,
  "fp8_*", "fp4_*", "num_layers_at_*", "*_dtype", "reuse_grad_buf_*", "moe_router_*",
  moe_token_drop_policy, moe_apply_probs_on_input, moe_shared_expert_gate, "moe_*upcycling*",
  "moe_flex_*", "moe_deepep_*", "moe_hybridep_*", "dsa_*", "mla_*", "cuda_graph_*", "offload_*",
  "pin_cpu_*", "tp_comm_*", async_tensor_model_parallel_allreduce, wgrad_deferral_limit, "align_*",
  "ddp_*", "fsdp_*", "megatron_fsdp_*", "distributed_*", "*gloo*", "flight_recorder_*",
  "high_priority_*", "*_backend", local_rank, use_mcore_models, enable_experimental, is_hybrid_model,
  flash_attention_version, "inference_*", "rl_*", "grpo_*", "deepspeed_*",
  "*_interval", "moe_routing_trace_*", cross_entropy_fusion_impl, chat_template, iterations_to_skip,
  allow_ambiguous_pad_tokens, "*_filename"]

# Where no size is given, the tokenizer's type or name tells it. The first match counts.
vocabularies:
  gpt2: 50257
  llama4: 202048
  llama3: 128256
  llama2: 32000
  mixtral8x7b: 32000
  mixtral8x22b: 32768
  mistral7b: 32000
  qwen35: 248320
  qwen: 151936
  deepseekv3: 129280
  deepseekr1: 129280
  deepseekv2: 102400
  kimik2: 163840
  gptoss: 201088
  gemma3: 262208
  gemma: 256000
  tiktokenizer: 131072
