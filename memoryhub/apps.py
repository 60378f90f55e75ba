import os

from django.apps import AppConfig
from django.conf import settings

from memoryhub.loopback import bypass_proxies_for_loopback


class MemoryHubConfig(AppConfig):
    name = "memoryhub"

    def ready(self) -> None:
        buckets = [os.environ.get(name, "") for name in ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3")]
        models = [settings.LLM_BASE_URL, settings.UPSTREAM_BASE_URL, settings.ANTHROPIC_BASE_URL]
        bypass_proxies_for_loopback([*models, *buckets])
