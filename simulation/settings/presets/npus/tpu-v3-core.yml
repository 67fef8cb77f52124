# One of the two cores of a Google TPU v3 chip.
name: TPU v3 core
peak_flops:
  bf16: 61.5 TFLOP/s        # nominal
memory: 16 GiB              # nominal
memory_bandwidth: 450 GB/s  # nominal
efficiency:
  launch_scale: 0  # assumed: XLA runs a step as one program
