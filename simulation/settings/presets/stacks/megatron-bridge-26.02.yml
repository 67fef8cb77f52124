# NVIDIA Megatron-Bridge 26.02, the default: it overlaps all dense traffic, and has DeepEP or HybridEP.
version: 1
base: megatron-core
plan:
  gradient_precision: bf16
  fp8_parameters: true  # assumed
  expert_dispatch: per-node
  layer_split: time
