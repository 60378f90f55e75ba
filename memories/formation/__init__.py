"""From an observation to memories: segment, extract, gate, resolve, admit."""
