import logging

import pytest


@pytest.fixture(autouse=True)
def quiet_requests(caplog):
    """A line for each request made in this process would bury the figures."""
    caplog.set_level(logging.WARNING, "memoryhub.request")
