# The papers' systems, as shipped and as reported in docs/papers.md. Humor is subsampled to fit one core.
kind: paper
name: paper
humor: {epochs: 3, plain_blocks: 1, bfloat16: true}
