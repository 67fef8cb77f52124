# A Google TPU v4 chip.
name: TPU v4
peak_flops:
  bf16: 275 TFLOP/s          # nominal
memory: 32 GiB               # nominal
memory_bandwidth: 1200 GB/s  # nominal
efficiency:
  launch_scale: 0  # assumed: XLA runs a step as one program
