# Megatron-LM of 2022, as on Selene: no FlashAttention or ZeRO, and little overlap.
version: 1
framework: megatron
kernel_speed: 0.972  # fitted from 1
launch_time: 60.1 us  # fitted from 60 us
exchange_traffic: 1.84  # fitted from 2
step_overhead: 31 ms  # fitted from 50 ms
plan:
  zero: 0
  flash_attention: false
  overlap_gradients: false
  overlap_parameters: false
  overlap_pipeline: false
  overlap_tensor: backward
  gradient_precision: fp32
  fp8_parameters: false
  expert_dispatch: per-expert
  layer_split: even
  scatter_activations: true
