# NVIDIA H100 SXM.
name: H100
peak_flops:
  bf16: 989 TFLOP/s          # nominal
  fp16: 989 TFLOP/s          # nominal
  fp8: 1979 TFLOP/s          # nominal
memory: 80 GiB               # nominal
memory_bandwidth: 3350 GB/s  # nominal
