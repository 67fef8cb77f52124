# NVIDIA B200, as in a DGX B200.
name: B200
peak_flops:
  bf16: 2250 TFLOP/s         # nominal
  fp16: 2250 TFLOP/s         # nominal
  fp8: 4500 TFLOP/s          # nominal
memory: 180 GB               # nominal
memory_bandwidth: 7700 GB/s  # nominal
efficiency:
  matmul: 0.5                # assumed: the median of large multiplies that SimuMax timed on a B200
  fp8_matmul: 0.45           # assumed
  attention: 0.4             # assumed
  memory: 0.67               # assumed: as SimuMax has it for a B200
