"""S3-compatible storage, for the ledger, uploads and backups alike. It needs the `s3` extra."""

import os
from typing import Any
from urllib.parse import urlsplit

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from django.conf import settings
from storages.backends.s3 import S3Storage

# A larger download goes to a temporary file.
SPOOL_BYTES = 8 * 1024**2
# Alibaba OSS refuses a bucket's name in the path.
VIRTUAL_HOSTED_DOMAIN = ".aliyuncs.com"


class BucketStorage(S3Storage):  # type: ignore[misc]
    def get_default_settings(self) -> dict[str, Any]:
        return {
            **super().get_default_settings(),
            "client_config": _client_config(),
            "max_memory_size": SPOOL_BYTES,
            # Threads would each hold parts of a large file in memory.
            "transfer_config": TransferConfig(use_threads=False),
        }


def _client_config() -> Config:
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL", "")
    needs_virtual = (urlsplit(endpoint).hostname or "").endswith(VIRTUAL_HOSTED_DOMAIN)
    style = settings.S3_ADDRESSING_STYLE or ("virtual" if needs_virtual else None)
    # boto3 sends an upload in chunks with a trailing checksum, which many servers other than Amazon's refuse.
    checksums = "when_required" if endpoint and not os.environ.get("AWS_REQUEST_CHECKSUM_CALCULATION") else None
    return Config(s3={"addressing_style": style} if style else None, request_checksum_calculation=checksums)
