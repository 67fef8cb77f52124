# NVIDIA NeMo 24.12: tensor, pipeline and data traffic overlap compute.
version: 1
framework: megatron
kernel_speed: 1.02  # fitted from 1
launch_time: 58.3 us  # fitted from 60 us
exchange_traffic: 3.43  # fitted from 2
step_overhead: 48.8 ms  # fitted from 50 ms
plan:
  gradient_precision: bf16
  fp8_parameters: false
  expert_dispatch: per-expert
  scatter_activations: false
  layer_split: even
