"""Download a model and build its graph. Run as a process of its own, which gives back the memory that it takes."""

import sys
from pathlib import Path

from tokenizers import Tokenizer

from memories.inference.building.checkpoint import Checkpoint, load_fine_tuned
from memories.inference.building.layers import EncoderWriter
from memories.inference.graphs.manifest import (
    BUILT,
    FLOAT32,
    GRAPH_FILE,
    MANIFEST_FILE,
    TOKENIZER_FILE,
    ModelManifest,
    Task,
)
from memories.inference.graphs.tokenizer import save_tokenizer
from memories.inference.graphs.word_table import write_word_table

LONGEST_INPUT = 512


def build(task: Task, name: str, folder: Path, *, int8: bool) -> None:
    if task is Task.FINE_TUNED:
        checkpoint, output = load_fine_tuned(Path(name))
        manifest = ModelManifest(max_tokens=LONGEST_INPUT, output=output)
    else:
        checkpoint, manifest = Checkpoint(name), BUILT[task, name]
    assert manifest.output is not None, "a built model says what it gives"
    folder.mkdir(parents=True)
    save_tokenizer(Tokenizer.from_file(str(checkpoint.file(TOKENIZER_FILE))), folder / TOKENIZER_FILE)
    word_table = write_word_table(checkpoint.word_vectors(), folder.parent)
    EncoderWriter(checkpoint, int8=int8).write(manifest.output, folder / GRAPH_FILE)
    (folder / MANIFEST_FILE).write_text(manifest.model_copy(update={"word_table": word_table}).model_dump_json())


if __name__ == "__main__":
    print(f"Preparing {sys.argv[2]} (once)...", file=sys.stderr)
    build(Task(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), int8=FLOAT32 not in sys.argv[4:])
