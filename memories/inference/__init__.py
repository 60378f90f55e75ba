"""Running the models: the embedder, the reranker, our fine-tuned ones and the optional LLM.

Read `runtime.load_graph` first.
"""
