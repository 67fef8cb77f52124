# GPT-3 175B: dense, 96 layers.
# The shape is nominal; the batch and sequence length are assumed. The vocabulary is padded.
version: 1
name: GPT-3 175B
layers: 96
hidden: 12288
feed_forward: 49152
heads: 96
vocabulary: 51200
gated: false
rotary: false
tied_embeddings: true
dropout: true
global_batch: 1536
seq_len: 2048
