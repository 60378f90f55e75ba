"""Mask the credentials in stored scopes, as they now are in every scope that is sent."""

from typing import Any

from django.db import migrations

from memories.text.credentials.mask import mask_url_credentials


def mask_scopes(apps: Any, schema_editor: Any) -> None:
    for name in ("Observation", "Family"):
        rows = apps.get_model("memories", name).objects
        for scope in list(rows.filter(scope__regex="://[^/]*@").values_list("scope", flat=True).order_by().distinct()):
            masked = {key: mask_url_credentials(value)[:255] for key, value in scope.items()}
            if "run" in scope:
                # mem0's run is the session too.
                rows.filter(scope=scope, session=scope["run"]).update(session=masked["run"])
            rows.filter(scope=scope).update(scope=masked)
    # A restore migrates in one transaction, in which a table with checks pending cannot be altered.
    schema_editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("memories", "0018_candidate_context")]

    operations = [migrations.RunPython(mask_scopes)]
