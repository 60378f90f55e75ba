"""Training the request map, by contrast: a request should come closer to its own memories than to all others."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer
from torch.nn.functional import dropout, normalize

from memories.inference.request_map import MATRIX
from memories.training.examples import Request, in_share, is_validation

# It starts as the identity. Longer training fits the examples better, and other people's requests worse.
EPOCHS, BATCH_SIZE, LEARNING_RATE = 3, 128, 1e-3
WEIGHT_DECAY, DROPOUT, SHARPNESS = 0.1, 0.1, 12
FIRST = 5


def train_request_map(base: str, examples: Sequence[Request], path: Path, share: float) -> None:
    embedder = SentenceTransformer(base, device="cpu")
    training = [one for one in examples if not is_validation(one.queries[0]) and in_share(one.queries[0], share)]
    queries, memories, wanted = _embedded(training, embedder)
    change = torch.zeros(queries.shape[1], queries.shape[1], requires_grad=True)
    optimizer = torch.optim.AdamW([change], lr=LEARNING_RATE, weight_decay=WEIGHT_DECAY)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(queries)).split(BATCH_SIZE):
            noisy = dropout(queries[batch], DROPOUT)
            chances = (SHARPNESS * normalize(noisy + noisy @ change) @ memories.T).log_softmax(1)
            (-chances[wanted[batch]].mean()).backward()
            optimizer.step()
            optimizer.zero_grad()
    matrix = torch.eye(len(change)) + change.detach()
    save_file({MATRIX: matrix.half()}, path, {"base": base})

    queries, memories, wanted = _embedded([one for one in examples if is_validation(one.queries[0])], embedder)
    before, after = (_found_first(vectors @ memories.T, wanted) for vectors in (queries, queries @ matrix))
    print(f"{path.stem}: {before:.1f}% of the memories were among the first {FIRST}, and {after:.1f}% are", flush=True)


def _embedded(
    examples: Sequence[Request], embedder: SentenceTransformer
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The queries, the memories, and which of them belong together."""
    queries = [(number, text) for number, one in enumerate(examples) for text in one.queries]
    memories = [(number, text) for number, one in enumerate(examples) for text in one.memories]
    asking, held = (
        torch.tensor(embedder.encode([text for _, text in texts], normalize_embeddings=True))
        for texts in (queries, memories)
    )
    rows, columns = (torch.tensor([number for number, _ in texts]) for texts in (queries, memories))
    return asking, held, rows[:, None] == columns


def _found_first(scores: torch.Tensor, wanted: torch.Tensor) -> float:
    places = scores.argsort(1, descending=True).argsort(1)
    return 100 * float((places[wanted] < FIRST).float().mean())
