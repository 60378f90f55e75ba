import pytest
from django.contrib.auth.models import User
from django.test import Client


@pytest.fixture
def sign_in(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    for name in ("olive", "pat"):
        User.objects.create_superuser(name, password="long enough")
    return lambda name, password, path="/login/": Client().post(path, {"username": name, "password": password})


@pytest.mark.parametrize("path", ["/login/", "/admin/login/"])
def test_five_wrong_passwords_lock_that_user_and_nobody_else(sign_in, path):
    assert [sign_in("olive", "guess", path).status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    locked = sign_in("olive", "long enough", path)
    assert locked.status_code == 429
    assert "Too many failed sign-ins" in locked.text
    assert sign_in("pat", "long enough", path).status_code == 302


def test_pages_allow_nothing_inline_or_foreign_and_are_not_cached(owner):
    headers = owner.get("dashboard").headers
    policy = dict(directive.split(" ", 1) for directive in headers["Content-Security-Policy"].split("; "))
    assert set(policy.values()) == {"'self'", "'none'"}
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert "no-store" in headers["Cache-Control"]


def test_theme_and_language_are_remembered(owner):
    owner.client.post("/preferences/", {"theme": "dark"})
    owner.client.post("/preferences/", {"language": "zh-hans"})
    page = owner.get("dashboard").text
    assert '<html lang="zh-hans" data-theme="dark">' in page
    assert "写入成功率" in page


def test_a_preference_never_redirects_to_another_site(db):
    response = Client().post("/preferences/", {"theme": "neon"}, headers={"Referer": "https://elsewhere.example/"})
    assert (response.url, list(response.cookies)) == ("/", [])
