# MosaicML's LLM Foundry of 2023: PyTorch FSDP with FlashAttention.
version: 1
kernel_speed: 0.919  # fitted from 1
launch_time: 60 us  # fitted from 60 us
exchange_traffic: 4.72  # fitted from 2
step_overhead: 146 ms  # fitted from 50 ms
plan:
  zero: 3
  gradient_precision: bf16  # assumed
  overlap_tensor: false
  fp8_parameters: false
  expert_dispatch: per-expert
