# The GPT of a trillion weights from the Megatron-LM papers: dense, 128 layers.
# The shape is nominal; the batch and sequence length are assumed. The vocabulary is padded.
version: 1
name: Megatron 1T
layers: 128
hidden: 25600
feed_forward: 102400
heads: 160
vocabulary: 51200
gated: false
rotary: false
tied_embeddings: true
dropout: true
global_batch: 3072
seq_len: 2048
