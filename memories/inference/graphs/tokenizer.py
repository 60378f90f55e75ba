"""Tokenizers that take little memory.

The `tokenizers` library needs 280 MB for a multilingual Unigram vocabulary. SentencePiece cuts words in the same way
from a fraction of that, so it takes over this one step, and `tokenizers` keeps the others.
"""

import hashlib
import json
import struct
import subprocess
import sys
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from sentencepiece import SentencePieceProcessor
from tokenizers import NormalizedString, PreTokenizedString, Tokenizer
from tokenizers.pre_tokenizers import PreTokenizer, Sequence

from memories.inference.heap import release_free_memory

STEPS_FILE, PIECES_FILE = "steps.json", "pieces.model"
# In protobuf's encoding: the tag of a piece's score; `type: UNKNOWN`; and a normaliser's three options on spaces, off.
_SCORE, _IS_UNKNOWN, _LEAVE_SPACES = b"\x15", b"\x18\x02", b"\x18\x00\x20\x00\x28\x00"


class _IntoPieces:
    """A pre-tokenizer that cuts each word into pieces, so that the model need only look them up."""

    def __init__(self, pieces: Path) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(pieces))

    def pre_tokenize(self, text: PreTokenizedString) -> None:
        text.split(self._cut)

    def _cut(self, number: int, word: NormalizedString) -> list[NormalizedString]:
        pieces = self._pieces.encode_as_pieces(word.normalized)
        if len(pieces) <= 1:
            return [word]
        return list(filter(None, (word[start:end] for start, end in pairwise([0, *accumulate(map(len, pieces))]))))


def save_tokenizer(tokenizer: Tokenizer, path: Path) -> None:
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.save(str(path), pretty=False)


def load_tokenizer(source: Path, store: Path) -> Tokenizer:
    """Models with the same tokenizer share one."""
    return _load(ensure_compact(source, store))


@cache
def _load(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / STEPS_FILE))
    if (folder / PIECES_FILE).exists():
        into_pieces = PreTokenizer.custom(_IntoPieces(folder / PIECES_FILE))
        tokenizer.pre_tokenizer = Sequence([*filter(None, [tokenizer.pre_tokenizer]), into_pieces])
    release_free_memory()
    return tokenizer


def ensure_compact(source: Path, store: Path) -> Path:
    """The folder in `store` with the tokenizer's compact form. It appears whole or not at all."""
    with source.open("rb") as file:
        folder = store / f"tokenizer-{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}"
    if not folder.is_dir():
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                # In a process of its own, which gives back the memory that parsing takes.
                subprocess.run([sys.executable, "-m", __name__, source, folder], stdin=subprocess.DEVNULL, check=True)
    return folder


def _compact(source: Path, folder: Path) -> None:
    steps = json.loads(source.read_bytes())
    with TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        model = steps["model"]
        if model["type"] == "Unigram" and model["unk_id"] is not None and not model.get("byte_fallback"):
            (draft / PIECES_FILE).write_bytes(_sentencepiece_model(model["vocab"], model["unk_id"]))
            numbers = {piece: number for number, (piece, _) in enumerate(model["vocab"])}
            steps["model"] = {"type": "WordLevel", "vocab": numbers, "unk_token": model["vocab"][model["unk_id"]][0]}
        (draft / STEPS_FILE).write_text(json.dumps(steps, ensure_ascii=False), encoding="utf-8")
        draft.rename(folder)


def _sentencepiece_model(scores: list[tuple[str, float]], unknown: int) -> bytes:
    """One that only cuts: the text comes normalised.

    It is a `ModelProto` of sentencepiece_model.proto, whose Python class loads only with the newest protobuf.
    """
    pieces = (
        _nested(1, _nested(1, piece.encode()) + _SCORE + struct.pack("<f", score) + _IS_UNKNOWN * (number == unknown))
        for number, (piece, score) in enumerate(scores)
    )
    return b"".join(pieces) + _nested(3, _LEAVE_SPACES)


def _nested(field: int, content: bytes) -> bytes:
    """A field in protobuf's encoding: its number, its length in groups of seven bits, and its content."""
    head, length = [field << 3 | 2], len(content)
    while length >= 0x80:
        head.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*head, length]) + content


if __name__ == "__main__":
    _compact(*map(Path, sys.argv[1:]))
