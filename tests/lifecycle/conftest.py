import pytest

from tests.support.backups import (
    bucket,  # noqa: F401
    folder,  # noqa: F401
    s3_server,  # noqa: F401
)


@pytest.fixture(autouse=True)
def storage(settings, tmp_path):
    """Each test has a ledger of its own."""
    settings.MEDIA_ROOT = tmp_path / "storage"
    return settings.MEDIA_ROOT
