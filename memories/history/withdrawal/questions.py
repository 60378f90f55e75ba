"""A short answer keeps a copy of its question, which must not show while the question itself is forgotten."""

from collections.abc import Collection

from django.db.models import Exists, F, OuterRef, TextField, Value

from memories.models import Family, Revision
from memories.vocabulary import Kind


def follow_questions(subject_id: int, episodes: Collection[Family]) -> None:
    """Under the subject's lock: hide or show the questions that were copied from these episodes."""
    answers = Family.objects.filter(subject=subject_id, kind=Kind.SEMANTIC).exclude(current_revision__question="")
    shown = Family.objects.visible().filter(subject=subject_id, kind=Kind.EPISODIC, forgotten_at=None, silenced=False)
    still_asked = Exists(shown.filter(current_revision__text__contains=OuterRef("current_revision__question")))
    for said in Revision.objects.filter(family__in=episodes, number=1).values_list("text", flat=True):
        copies = answers.alias(said=Value(said, TextField())).filter(said__contains=F("current_revision__question"))
        copies.filter(still_asked, question_hidden=True).update(question_hidden=False)
        copies.filter(~still_asked, question_hidden=False).update(question_hidden=True)
