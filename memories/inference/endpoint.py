"""Addressing an OpenAI-compatible endpoint, whose base URL may carry a query, as Azure's deployments do."""

from urllib.parse import parse_qs, urlsplit


def url_of(base_url: str, path: str) -> str:
    """Azure's portal shows a deployment's address with the route already in it."""
    base = urlsplit(base_url)
    return base._replace(path=f"{base.path.rstrip('/').removesuffix('/chat/completions')}/{path}").geturl()


def key_headers(base_url: str, key: str) -> dict[str, str]:
    if not key:
        return {}
    is_azure = "api-version" in parse_qs(urlsplit(base_url).query)
    return {"Authorization": f"Bearer {key}"} | ({"api-key": key} if is_azure else {})
