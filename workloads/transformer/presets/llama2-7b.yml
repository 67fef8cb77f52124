# Llama 2 7B: dense, 32 layers.
# The shape is nominal; the batch and sequence length are assumed.
version: 1
name: Llama 2 7B
layers: 32
hidden: 4096
feed_forward: 11008
heads: 32
vocabulary: 32000
global_batch: 1024
seq_len: 4096
