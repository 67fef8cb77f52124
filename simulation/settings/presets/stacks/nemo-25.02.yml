# NVIDIA NeMo 25.02: Megatron-Core with bf16 gradients, and weights kept in fp8.
version: 1
base: nemo-24.12
plan:
  fp8_parameters: true  # assumed
