# NVIDIA V100 SXM2, 32 GB.
name: V100
peak_flops:
  bf16: 125 TFLOP/s         # assumed: it has no bf16, so this is its fp16 rate
  fp16: 125 TFLOP/s         # nominal
memory: 32 GiB              # nominal
memory_bandwidth: 900 GB/s  # nominal
