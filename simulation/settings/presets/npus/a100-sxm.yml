# NVIDIA A100 SXM, 80 GB.
name: A100
peak_flops:
  bf16: 312 TFLOP/s          # nominal
  fp16: 312 TFLOP/s          # nominal
memory: 80 GiB               # nominal
memory_bandwidth: 2039 GB/s  # nominal
efficiency:
  matmul: 0.8                # assumed: below the 0.9 to 0.95 that Calculon takes for large multiplies
  attention: 0.6             # assumed
  memory: 0.8                # assumed: Calculon takes 0.75 to 0.9
