# One Blackwell GPU of an NVIDIA GB200 superchip.
name: GB200
peak_flops:
  bf16: 2450 TFLOP/s         # nominal
  fp16: 2450 TFLOP/s         # nominal
  fp8: 4900 TFLOP/s          # nominal
memory: 186 GiB              # nominal
memory_bandwidth: 8000 GB/s  # nominal
efficiency:
  matmul: 0.601  # fitted from 0.55
  fp8_matmul: 0.506  # fitted from 0.5
  attention: 0.493  # fitted from 0.45
  launch_scale: 0.814  # fitted from 1
  memory: 0.67  # assumed: as SimuMax has it for a B200
