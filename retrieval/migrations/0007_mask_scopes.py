"""A logged recall whose scope may hold a credential loses its request."""

from django.db import migrations

SCRUB = "UPDATE retrieval_loggedrecall SET request = NULL WHERE request ->> 'scope' ~ '://[^/]*@'"


class Migration(migrations.Migration):
    dependencies = [("retrieval", "0006_segments")]

    # A restore migrates in one transaction, in which a table with checks pending cannot be altered.
    operations = [migrations.RunSQL([SCRUB, "SET CONSTRAINTS ALL IMMEDIATE", "SET CONSTRAINTS ALL DEFERRED"])]
