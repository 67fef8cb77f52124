# NVIDIA B200, as in a DGX B200.
name: B200
peak_flops:
  bf16: 2250 TFLOP/s         # nominal
  fp16: 2250 TFLOP/s         # nominal
  fp8: 4500 TFLOP/s          # nominal
memory: 180 GB               # nominal
memory_bandwidth: 7700 GB/s  # nominal
