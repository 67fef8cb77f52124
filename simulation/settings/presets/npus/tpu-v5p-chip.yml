# A Google TPU v5p chip.
# Nominal figures are from "How to Scale Your Model" (jax-ml/scaling-book). Google gives no power.
name: TPU v5p
peak_flops:
  bf16: 459 TFLOP/s              # nominal
memory: 95 GiB                   # nominal: from Google Cloud's specification
memory_bandwidth: 2800 GB/s      # nominal
power: 450 W                     # assumed
idle_power: 130 W                # assumed
host_bandwidth: 16 GB/s          # nominal
host_memory: 112 GB              # assumed
host_memory_bandwidth: 100 GB/s  # assumed
efficiency:
  matmul: 0.823  # fitted
  attention: 0.542  # fitted
  launch_scale: 0  # assumed: XLA runs a step as one program
library:  # XLA
  efficiency: 0.83  # assumed: from two all-gathers measured on a v5e
  launch: 3 us  # assumed: likewise
  all_axes: true  # nominal
