"""Add the subject to every key of its tables. `memories.database.keys` says why Django's state does not change."""

from typing import Any

from django.db import migrations


def key_by_subject(apps: Any, schema_editor: Any) -> None:
    schema_editor.key_by_subject(apps.get_models())


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0014_subject_keys"),
        ("retrieval", "0005_log_by_subject"),
        ("integrations", "0004_unchecked_subject"),
    ]

    operations = [migrations.RunPython(key_by_subject)]
