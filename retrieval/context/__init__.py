"""The context block: a recall, written out for the head of a system prompt."""

from retrieval.context.build import DEFAULT_MAX_TOKENS, Context, build_context

__all__ = ["DEFAULT_MAX_TOKENS", "Context", "build_context"]
