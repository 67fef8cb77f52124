# Llama 3 8B: dense, 32 layers.
# The shape is nominal; the batch and sequence length are assumed.
version: 1
name: Llama 3 8B
layers: 32
hidden: 4096
feed_forward: 14336
heads: 32
kv_heads: 8
vocabulary: 128256
global_batch: 512
seq_len: 8192
