import pytest


@pytest.fixture(autouse=True)
def storage(settings, tmp_path):
    """Each test has a ledger of its own."""
    settings.MEDIA_ROOT = tmp_path / "storage"
    return settings.MEDIA_ROOT
