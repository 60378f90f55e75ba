"""The optional LLM: asking it, and what to do when it fails.

Start with `client.get_llm`.
"""
