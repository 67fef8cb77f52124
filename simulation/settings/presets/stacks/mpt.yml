# MosaicML's LLM Foundry of 2023: PyTorch FSDP with an early FlashAttention.
version: 1
framework: fsdp
kernel_speed: 0.962  # fitted from 1
attention_speed: 0.526  # fitted from 1
launch_time: 60 us  # assumed
exchange_traffic: 5.31  # fitted from 2
step_overhead: 118 ms  # fitted from 50 ms
runtime_memory: 1.5 GiB  # assumed: with more, a measured run on 40 GB would not fit
plan:
  zero: 3
  gradient_precision: bf16  # assumed
  overlap_tensor: false
  fp8_parameters: false
  expert_dispatch: per-expert
  scatter_activations: true
