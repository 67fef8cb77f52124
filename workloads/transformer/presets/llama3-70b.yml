# Llama 3 70B: dense, 80 layers.
# The shape is nominal; the batch and sequence length are assumed.
version: 1
name: Llama 3 70B
layers: 80
hidden: 8192
feed_forward: 28672
heads: 64
kv_heads: 8
vocabulary: 128256
global_batch: 2048
seq_len: 8192
