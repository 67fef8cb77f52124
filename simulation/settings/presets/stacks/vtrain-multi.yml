# Megatron-DeepSpeed of 2023 on many nodes, as vTrain measured it: no overlap.
version: 1
framework: megatron
kernel_speed: 1.02  # fitted from 1
launch_time: 60.9 us  # fitted from 60 us
exchange_traffic: 2.12  # fitted from 2
step_overhead: 308 ms  # fitted from 50 ms
plan:
  zero: 0
  flash_attention: false
  sequence_parallel: false
  gradient_precision: fp16  # assumed
  overlap_gradients: false
  overlap_parameters: false
  overlap_pipeline: false
  overlap_tensor: false
  fp8_parameters: false
  expert_dispatch: per-expert
  layer_split: even
  scatter_activations: true
