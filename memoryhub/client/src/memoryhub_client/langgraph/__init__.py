"""Memory for LangGraph: two nodes for a chat, and a store. Needs the extra `langgraph`.

Start with `nodes`, then `store`.
"""

from memoryhub_client.langgraph.nodes import recall_node, remember_node
from memoryhub_client.langgraph.store import MemoryHubStore

__all__ = ["MemoryHubStore", "recall_node", "remember_node"]
