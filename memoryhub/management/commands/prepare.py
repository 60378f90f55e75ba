from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from memories.errors import Outage
from memories.inference.prepare import models_ready, prepare_models
from memoryhub.embedded.folder import StartupError


class Command(BaseCommand):
    help = "Download the models and convert them for this machine. Afterwards nothing needs the network."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        if not models_ready():
            self.stderr.write(f"Downloading and converting the models into {settings.MODEL_DIR}, once", style_func=str)
        try:
            prepare_models()
        except (Outage, OSError) as error:
            raise StartupError(f"Could not prepare the models: {' '.join(str(error).split())}") from error
