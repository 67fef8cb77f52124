# AMD Instinct MI350X: an air-cooled MI355X with a lower power rating.
# Nominal figures are from AMD's Primus (AMD-AGI/Primus) and ROCm's documentation; fp8 is twice bf16.
name: MI350X
peak_flops:
  bf16: 2300 TFLOP/s             # nominal
  fp16: 2300 TFLOP/s             # nominal
  fp8: 4600 TFLOP/s              # nominal
memory: 288 GiB                  # nominal
memory_bandwidth: 8000 GB/s      # nominal
power: 1000 W                    # assumed: its widely quoted rating
idle_power: 230 W                # assumed
host_bandwidth: 50 GB/s          # assumed: what PCIe 5 sustains
host_memory: 384 GiB             # assumed
host_memory_bandwidth: 115 GB/s  # assumed
efficiency:
  matmul: 0.48  # assumed
  fp8_matmul: 0.505  # fitted
  attention: 0.33  # assumed
  memory: 0.685  # fitted
  power_exponent: 0.466  # fitted
library:  # RCCL
  efficiency: 0.649  # fitted
  launch: 20 us  # assumed
