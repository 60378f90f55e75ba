"""A converted model: its files, its tokenizer and its run on ONNX Runtime.

Start with `graph.Graph`.
"""
