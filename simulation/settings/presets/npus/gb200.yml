# One Blackwell GPU of an NVIDIA GB200 superchip.
name: GB200
peak_flops:
  bf16: 2450 TFLOP/s         # nominal
  fp16: 2450 TFLOP/s         # nominal
  fp8: 4900 TFLOP/s          # nominal
memory: 186 GB               # nominal
memory_bandwidth: 8000 GB/s  # nominal
efficiency:
  matmul: 0.5                # assumed: the median of large multiplies that SimuMax timed on a B200
  fp8_matmul: 0.45           # assumed
  attention: 0.4             # assumed
  memory: 0.67               # assumed: as SimuMax has it for a B200
