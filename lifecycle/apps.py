from django.apps import AppConfig
from django.db.models.signals import post_migrate


class LifecycleConfig(AppConfig):
    name = "lifecycle"

    def ready(self) -> None:
        from lifecycle.privacy.access import track_keys_and_users
        from lifecycle.privacy.forget import record_forgetting
        from memories.database.cluster import follow_migrations
        from memories.history.manual.reviews import forgetting_changed

        track_keys_and_users()
        post_migrate.connect(follow_migrations, sender=self)
        forgetting_changed.connect(lambda family, **arguments: record_forgetting(family), weak=False)
