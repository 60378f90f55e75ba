"""`memoryhub worker`, with a model that hangs once on one word and kills its process on another."""

import os
import signal
import sys
import time
from pathlib import Path

from memories.inference.runtime import Graph
from memoryhub.cli import main

HANGS, KILLS = "molasses", "hemlock"


def run_mortally(graph, text, *arguments, run=Graph.run, **options):
    if KILLS in text:
        os.kill(os.getpid(), signal.SIGKILL)
    if HANGS in text and not hung.exists():
        hung.touch()
        time.sleep(600)
    return run(graph, text, *arguments, **options)


if __name__ == "__main__":
    hung = Path(sys.argv.pop())
    Graph.run = run_mortally
    main()
