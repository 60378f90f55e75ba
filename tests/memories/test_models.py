from datetime import timedelta
from itertools import product

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from memories.models import ApiKey, Family, Revision
from memories.vocabulary import Status


def test_the_database_refuses_to_update_a_revision(hub):
    hub.observe(event={"kiln": "cracked"})

    with pytest.raises(IntegrityError, match="cannot be updated"), transaction.atomic():
        Revision.objects.update(text="mended")


def test_a_key_is_stored_only_as_a_hash(hub):
    assert hub.secret not in str(list(ApiKey.objects.values()))


def test_status_is_the_same_in_sql_and_in_python(hub):
    for word in ("cracked", "mended"):
        hub.observe(event={"kiln": word})
    family, other = Family.objects.all()
    now = timezone.now()
    values = {
        "forgotten_at": (None, now),
        "silenced": (False, True),
        "merged_into": (None, other),
        "archived_at": (None, now),
        "valid_until": (None, now, now + timedelta(days=1)),
        "disputed": (False, True),
    }
    row = Family.objects.filter(pk=family.pk)
    for state in product(*values.values()):
        row.update(**dict(zip(values, state, strict=True)))
        assert [status for status in Status if row.with_status(status, now).exists()] == [row.get().status_at(now)]
