# Megatron-Turing NLG 530B: dense, 105 layers.
# The shape is nominal; the batch and sequence length are assumed. The vocabulary is padded.
version: 1
name: Megatron 530B
layers: 105
hidden: 20480
feed_forward: 81920
heads: 128
vocabulary: 51200
gated: false
rotary: false
tied_embeddings: true
dropout: true
global_batch: 1920
seq_len: 2048
