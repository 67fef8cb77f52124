# NVIDIA NeMo 25.02: the same overlaps, and weights kept in fp8.
version: 1
framework: megatron
kernel_speed: 0.967  # fitted from 1
launch_time: 61 us  # fitted from 60 us
exchange_traffic: 2.02  # fitted from 2
step_overhead: 106 ms  # fitted from 50 ms
plan:
  gradient_precision: bf16
  fp8_parameters: true  # assumed
  expert_dispatch: per-expert
  scatter_activations: false
  layer_split: even
