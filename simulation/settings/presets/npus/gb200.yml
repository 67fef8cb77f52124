# One Blackwell GPU of an NVIDIA GB200 superchip.
name: GB200
peak_flops:
  bf16: 2450 TFLOP/s         # nominal
  fp16: 2450 TFLOP/s         # nominal
  fp8: 4900 TFLOP/s          # nominal
memory: 186 GB               # nominal
memory_bandwidth: 8000 GB/s  # nominal
