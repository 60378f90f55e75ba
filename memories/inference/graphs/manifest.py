"""What a converted model's folder holds."""

from enum import StrEnum

from pydantic import BaseModel

GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
MANIFEST_FILE = "manifest.json"
# On a converter's command line, and in the folder's name.
FLOAT32 = "float32"


class Task(StrEnum):
    EMBED = "embed"
    RERANK = "rerank"
    FINE_TUNED = "fine-tuned"  # one of ours, named by the path of its weights


class Output(StrEnum):
    """What a graph that we built gives for a text."""

    MEAN = "mean"
    EACH_TOKEN = "each token"
    FIRST_TOKEN = "first token"


class ModelManifest(BaseModel, frozen=True):
    """What a conversion needs to remember about the model that it came from."""

    max_tokens: int
    query_prompt: str = ""
    document_prompt: str = ""
    # Only of a graph that we built. Its word table is a file beside the folder, which models of one base share.
    output: Output | None = None
    word_table: str = ""


# Besides our own, these models are built without torch. Any other is traced.
BUILT = {
    (Task.EMBED, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"): ModelManifest(
        max_tokens=128, output=Output.MEAN
    ),
    (Task.RERANK, "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"): ModelManifest(
        max_tokens=512, output=Output.FIRST_TOKEN
    ),
}
# Raise it whenever `building` writes something else, so that an upgrade builds the models again.
BUILD_VERSION = 2


def is_built(name: str, task: Task) -> bool:
    return task is Task.FINE_TUNED or (task, name) in BUILT
