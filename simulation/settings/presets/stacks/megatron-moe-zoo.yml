# Megatron-Core as the Megatron-MoE-ModelZoo runs it: overlaps, DeepEP and fp32 gradients.
version: 1
framework: megatron
kernel_speed: 0.977  # fitted from 1
launch_time: 47.9 us  # fitted from 60 us
exchange_traffic: 1.7  # fitted from 2
step_overhead: 63.2 ms  # fitted from 50 ms
plan:
  expert_dispatch: per-node
  selective_parts: norms+activation
  gradient_precision: fp32
  fp8_parameters: false
  scatter_activations: false
  layer_split: even
