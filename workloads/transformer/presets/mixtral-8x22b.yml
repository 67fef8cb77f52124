# Mixtral 8x22B: 2 of 8 experts a token, 56 layers.
# The shape is nominal; the batch and sequence length are assumed.
version: 1
name: Mixtral 8x22B
layers: 56
hidden: 6144
feed_forward: 16384
heads: 48
kv_heads: 8
vocabulary: 32000
experts: 8
experts_per_token: 2
global_batch: 256
seq_len: 4096
