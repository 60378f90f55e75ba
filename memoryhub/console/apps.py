from django.apps import AppConfig


class ConsoleConfig(AppConfig):
    name = "memoryhub.console"
    verbose_name = "MemoryHub"
