"""Which embedding model the stored vectors belong to. The setting only chooses the first one, and `reembed`'s."""

from functools import cache

import numpy as np
from django.conf import settings
from django.db import transaction

from memories.inference.embedder import get_embedder
from memories.models import ActiveModel
from memories.sql import fetch

_LOCK = 0x6D656D76  # any number that no other advisory lock uses
_UNRELATED = (
    "The kettle is in the cupboard on the left.",
    "How much does a ticket to the match cost?",
    "My brother passed his driving test.",
    "The build fails on an old compiler.",
    "明天下午可能会下雨。",
    "我正在读一本关于宋朝的书。",
    "这只股票跌得很厉害。",
    "膝盖手术以后要休息多久？",
)


def active_name() -> str:
    return _recorded_name() or str(settings.EMBEDDING_MODEL)


def name_for_writes() -> str:
    """Before the first write, it also works out the baseline that `hold_active` will record under a lock."""
    if name := _recorded_name():
        return name
    baseline_of(settings.EMBEDDING_MODEL)
    return str(settings.EMBEDDING_MODEL)


def hold_active(first: str) -> str:
    """The active model's name, which cannot change until this transaction ends. With none yet, `first` becomes it."""
    fetch("SELECT pg_advisory_xact_lock_shared(%(lock)s)", {"lock": _LOCK})
    if name := _recorded_name():
        return name
    ActiveModel.objects.bulk_create([ActiveModel(name=first, baseline=baseline_of(first))], ignore_conflicts=True)
    return active_name()


def _recorded_name() -> str:
    rows = fetch("SELECT name FROM memories_activemodel", {})
    return rows[0][0] if rows else ""


def activate(name: str) -> None:
    """Waits for the writes in flight; every later write embeds with this model."""
    model = ActiveModel(name=name, baseline=baseline_of(name))
    with transaction.atomic():
        fetch("SELECT pg_advisory_xact_lock(%(lock)s)", {"lock": _LOCK})
        ActiveModel.objects.update_or_create(pk=model.pk, defaults={"name": name, "baseline": model.baseline})


@cache
def baseline_of(name: str) -> float:
    """The model's mean cosine for unrelated texts."""
    embedder = get_embedder(name)
    vectors = np.array([embedder.embed_query(text) for text in _UNRELATED])
    return float((vectors @ vectors.T)[np.triu_indices(len(vectors), 1)].mean())
