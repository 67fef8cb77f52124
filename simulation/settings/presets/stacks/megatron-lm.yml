# Megatron-LM without tuning: no overlap, and fp32 gradients.
version: 1
kernel_speed: 0.975  # fitted from 1
launch_time: 85.7 us  # fitted from 60 us
exchange_traffic: 2.01  # fitted from 2
step_overhead: 19.7 ms  # fitted from 50 ms
plan:
  overlap_gradients: false
  overlap_parameters: false
  overlap_pipeline: false
  overlap_tensor: false
  context_exchange: all-to-all
  gradient_precision: fp32
  fp8_parameters: false
  expert_dispatch: per-expert
