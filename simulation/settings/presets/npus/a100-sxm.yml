# NVIDIA A100 SXM, 80 GB.
name: A100
peak_flops:
  bf16: 312 TFLOP/s          # nominal
  fp16: 312 TFLOP/s          # nominal
memory: 80 GiB               # nominal
memory_bandwidth: 2039 GB/s  # nominal
