from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from memories.inference.prepare import prepare_models
from memoryhub.embedded.folder import StartupError


class Command(BaseCommand):
    help = "Download the models and convert them for this machine. Afterwards nothing needs the network."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        self.stderr.write(f"Preparing the models in {settings.MODEL_DIR}", style_func=str)
        try:
            prepare_models()
        except OSError as error:
            raise StartupError(f"Could not fetch a model: {' '.join(str(error).split())}") from error
