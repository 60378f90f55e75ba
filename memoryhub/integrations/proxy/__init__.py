"""An OpenAI-compatible endpoint that adds memory to a chat on its way to the real one."""
