"""The models: each a small protocol and its implementation."""
