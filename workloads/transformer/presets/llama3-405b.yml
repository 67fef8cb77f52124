# Llama 3 405B: dense, 126 layers.
# The shape is nominal; the batch and sequence length are assumed.
version: 1
name: Llama 3 405B
layers: 126
hidden: 16384
feed_forward: 53248
heads: 128
kv_heads: 8
vocabulary: 128256
global_batch: 2048
seq_len: 8192
