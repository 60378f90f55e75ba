"""One module for each API that gets memory: where its request takes the block, and how its reply is read.

Start with `base`.
"""
