"""Changing the model, to a real sentence-transformers folder of 768 dimensions."""

import string

import pytest
from django.core.management import call_command
from django.db.models import Func, IntegerField
from django.test import override_settings
from django.utils import timezone

from memories.history.families import start_families
from memories.inference.embedder import get_embedder
from memories.models import Family, Revision, Vector
from memories.search import index, reembed
from memories.search.active_model import active_name
from tests.support.episodes import chat, explained, texts


@pytest.fixture(scope="module")
def wide_model(tmp_path_factory):
    """Untrained, so it knows texts by their letters."""
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("wide")
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{letter}" for letter in letters)]
    torch.manual_seed(0)
    config = BertConfig(vocab_size=len(pieces), hidden_size=768, num_hidden_layers=1, intermediate_size=64)
    BertModel(config).save_pretrained(folder / "bert")
    BertTokenizer({piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder / "bert")
    SentenceTransformer(str(folder / "bert")).save(str(folder / "model"), create_model_card=False)
    with override_settings(MODEL_DIR=folder / "exports"):
        return get_embedder(str(folder / "model")).name


def dimensions():
    return set(
        Vector.objects.values_list(Func("embedding", function="vector_dims", output_field=IntegerField()), flat=True)
    )


def best(hub, query):
    reply = explained(hub, query)
    assert reply["degraded"] == []
    assert reply["trace"]["scores"][0]["shares"]["similarity"] > 0
    return reply["memories"][0]["text"]


def test_an_interrupted_change_of_model_resumes_and_recall_works_throughout(hub, wide_model, monkeypatch):
    chat(hub, "The kayak is in the garage.", "Jazz on Fridays.", "My puppy is called Biscuit.", "Old violin for sale.")
    hub.state("My desk is on floor 3.", key="desk", at="2025-01-01T00:00:00Z")
    desk = hub.state("My desk is on floor 8.", key="desk", at="2025-02-01T00:00:00Z")["memory_id"]
    violin = Family.objects.get(current_revision__text__contains="violin")
    violin.archived_at = timezone.now()
    violin.save()
    index.remove([violin.pk])
    before, first_model = (hub.memories(), hub.get(f"/memories/{desk}/revisions")), active_name()

    def interrupt(count):
        raise KeyboardInterrupt

    monkeypatch.setattr(reembed, "BATCH_SIZE", 2)
    with pytest.raises(KeyboardInterrupt):
        reembed.reembed(wide_model, interrupt)
    assert (dimensions(), active_name()) == ({384, 768}, first_model)
    assert best(hub, "What is the name of my dog?") == "My puppy is called Biscuit."
    assert (hub.memories(), hub.get(f"/memories/{desk}/revisions")) == before
    chat(hub, "The quince jam has set.")

    done = []
    reembed.reembed(wide_model, lambda count: done.append((count, best(hub, "the quince jam"))))
    assert done == [(2, "The quince jam has set.")] * 2
    assert (dimensions(), active_name()) == ({768}, wide_model)
    assert (hub.memories()[:-1], hub.get(f"/memories/{desk}/revisions")) == before
    assert best(hub, "the kayak in the garage") == "The kayak is in the garage."
    assert texts(hub.recall("my desk floor", as_of="2025-01-15T00:00:00Z"))[0] == "My desk is on floor 3."

    hub.post(f"/memories/{violin.pk}/restore", {})
    assert (best(hub, "old violin for sale"), dimensions()) == ("Old violin for sale.", {768})


def test_a_write_prepared_before_the_change_is_stored_under_the_new_model(
    hub, wide_model, django_capture_on_commit_callbacks
):
    chat(hub, "The kayak is in the garage.")
    prepared, now = index.prepare(["Jazz on Fridays."]), timezone.now()
    call_command("reembed", model=wide_model)
    family = Family(subject=hub.subject(), kind="episodic")
    with django_capture_on_commit_callbacks(execute=True):
        start_families([Revision(family=family, text="Jazz on Fridays.", valid_from=now, said_at=now)], prepared)
    assert (dimensions(), Vector.objects.count()) == ({768}, 2)


def test_a_new_setting_changes_nothing_until_the_command_is_run(hub, wide_model, settings):
    chat(hub, "My puppy is called Biscuit.")
    settings.EMBEDDING_MODEL = wide_model
    chat(hub, "Jazz on Fridays.")
    assert (dimensions(), best(hub, "What is the name of my dog?")) == ({384}, "My puppy is called Biscuit.")
    call_command("reembed")
    assert dimensions() == {768}
