from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("console", "0002_members"),
    ]

    operations = [
        migrations.AlterModelOptions(
            name="auditentry",
            options={"verbose_name": "audit entry", "verbose_name_plural": "audit entries"},
        ),
    ]
