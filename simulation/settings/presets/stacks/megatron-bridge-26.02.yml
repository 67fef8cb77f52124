# NVIDIA Megatron-Bridge 26.02, the default: all dense traffic overlaps, and DeepEP or HybridEP.
version: 1
framework: megatron
kernel_speed: 0.995  # fitted from 1
launch_time: 53.9 us  # fitted from 60 us
exchange_traffic: 2.31  # fitted from 2
step_overhead: 47.6 ms  # fitted from 50 ms
plan:
  gradient_precision: bf16
  fp8_parameters: true  # assumed
  expert_dispatch: per-node
  scatter_activations: false
