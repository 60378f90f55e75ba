"""Work out from each earlier receipt whether it had found anything."""

from typing import Any

from django.db import migrations
from django.db.models import Q

# A speaker's receipt counted the subject's recalls even where there was no such speaker.
HELD = ("observations", "memories", "candidates")


def mark_empty_receipts(apps: Any, schema_editor: Any) -> None:
    receipts = apps.get_model("lifecycle", "Erasure").objects.filter(status="done")
    nothing_held = Q(**{f"expected__{name}": 0 for name in HELD}) & (Q(of_speaker=True) | Q(expected__recalls=0))
    receipts.filter(nothing_held).update(found=False)
    receipts.filter(nothing_held).exclude(actor="restore").update(bars_imports=False)
    # A restore migrates in one transaction, in which a table with checks pending cannot be altered.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("lifecycle", "0002_people")]

    operations = [migrations.RunPython(mark_empty_receipts, migrations.RunPython.noop)]
