# The shape is nominal; the batch and sequence length are assumed.
version: 1
name: Mixtral 8x7B
layers: 32
hidden: 4096
feed_forward: 14336
heads: 32
kv_heads: 8
vocabulary: 32000
experts: 8
experts_per_token: 2
global_batch: 256
seq_len: 4096
