"""`memoryhub worker`, with a model that hangs once on one word and kills its process on another."""

import os
import signal
import sys
import time
from pathlib import Path

from memories.inference.graphs.graph import Graph
from memoryhub.cli import main

HANGS, KILLS = "molasses", "hemlock"


def run_mortally(graph, texts, *arguments, run=Graph.run_many, **options):
    text = str(texts)
    if KILLS in text:
        os.kill(os.getpid(), signal.SIGKILL)
    if HANGS in text and not hung.exists():
        hung.touch()
        time.sleep(600)
    return run(graph, texts, *arguments, **options)


if __name__ == "__main__":
    hung = Path(sys.argv.pop())
    Graph.run_many = run_mortally
    main()
