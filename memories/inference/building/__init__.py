"""Converts models to ONNX: the default ones from their published weights with NumPy alone, and any other with torch.

Read `__main__.build` first, then `export`.
"""
