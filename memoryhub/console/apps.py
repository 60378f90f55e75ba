from django.apps import AppConfig


class ConsoleConfig(AppConfig):
    name = "memoryhub.console"
    verbose_name = "MemoryHub"

    def ready(self) -> None:
        from memories.projects.policy_change import policy_changed
        from memoryhub.console.audit import record_policy_change

        policy_changed.connect(record_policy_change)
