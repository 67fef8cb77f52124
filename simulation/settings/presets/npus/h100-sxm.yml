# NVIDIA H100 SXM.
name: H100
peak_flops:
  bf16: 989 TFLOP/s          # nominal
  fp16: 989 TFLOP/s          # nominal
  fp8: 1979 TFLOP/s          # nominal
memory: 80 GiB               # nominal
memory_bandwidth: 3350 GB/s  # nominal
efficiency:
  matmul: 0.65               # assumed
  fp8_matmul: 0.55           # assumed
  attention: 0.5             # assumed
  memory: 0.7                # assumed
