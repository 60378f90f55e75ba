"""OpenID Connect, against a provider on loopback."""

import html
import re

import httpx
import pytest
from django.contrib.auth import get_user
from django.contrib.auth.models import User
from django.test import Client

from memoryhub.console.models import ProviderAccount
from memoryhub.embedded.folder import StartupError
from memoryhub.environment import read_environment
from tests.memoryhub.console.test_members import link_from, roles
from tests.support.oidc_provider import CLIENT_ID, CLIENT_SECRET, new_key, running_provider


@pytest.fixture
def provider(settings, db):
    with running_provider() as provider:
        settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = (
            provider.issuer,
            CLIENT_ID,
            CLIENT_SECRET,
        )
        yield provider


def way_back(browser, start="/oidc/", **form):
    """Sign in at the provider. Returns the address to which it sends the browser."""
    return httpx.post(browser.get(start).url, data=form, trust_env=False).headers["Location"]


def button_on(page):
    return html.unescape(re.search(r'href="(/oidc/[^"]*)"', page.text)[1])


def test_an_invited_person_joins_and_signs_in_again_to_the_page_they_wanted(provider, project, owner):
    provider.claims["u-1"] = {"preferred_username": "Nadia Roux"}
    browser = Client()
    start = button_on(browser.get(link_from(owner)))
    assert browser.get(way_back(browser, start, sub="u-1"), follow=True).wsgi_request.can == {"view", "edit"}
    assert ("Nadia-Roux", "editor") in roles(project) and not get_user(browser).has_usable_password()

    provider.claims["u-1"] = {"preferred_username": "renamed"}
    browser = Client()
    start = button_on(browser.get(owner.url("jobs"), follow=True))
    assert browser.get(way_back(browser, start, sub="u-1")).url == owner.url("jobs")
    assert get_user(browser).username == "Nadia-Roux"


def test_a_name_or_an_email_address_at_the_provider_never_stands_for_a_user_here(provider, project, owner):
    User.objects.update(email="olive@example.org")
    provider.claims["u-2"] = {"preferred_username": "olive", "email": "olive@example.org"}
    browser = Client()
    assert "Ask an owner for an invitation" in browser.get(way_back(browser, sub="u-2")).text
    assert (get_user(browser).is_authenticated, User.objects.count()) == (False, 1)

    browser.get(way_back(browser, button_on(browser.get(link_from(owner, "viewer"))), sub="u-2"))
    assert roles(project) == [("olive", "owner"), ("olive-2", "viewer")]


def test_a_user_connects_an_account_and_is_kept_out_once_deactivated(provider, owner):
    asked = owner.client.get(way_back(owner.client, button_on(owner.get("dashboard")), sub="u-3"))
    assert "sign in here as <b>olive" in asked.text and not ProviderAccount.objects.exists()
    owner.client.post("/oidc/connect/")

    browser = Client()
    assert browser.get(way_back(browser, "/oidc/?next=//elsewhere.invalid/", sub="u-3")).url == "/"
    assert get_user(browser) == owner.user
    User.objects.update(is_active=False)
    browser = Client()
    assert "deactivated" in browser.get(way_back(browser, sub="u-3")).text


def test_a_refusal_or_another_browsers_answer_signs_nobody_in(provider, owner):
    ProviderAccount.objects.create(user=owner.user, issuer=provider.issuer, sub="u-4")
    browser, other = Client(), Client()
    assert "(access_denied)" in browser.get(way_back(browser)).text
    back = way_back(browser, sub="u-4")
    assert "(mismatching_state)" in other.get(back).text
    assert browser.get(re.sub("code=[^&]*", "code=wrong", back)).status_code == 403
    assert not (get_user(browser).is_authenticated or get_user(other).is_authenticated)


@pytest.mark.parametrize("fault", ["aud", "iss", "nonce", "exp", "signature", "secret"])
def test_an_id_token_that_does_not_check_out_signs_nobody_in(provider, owner, settings, fault):
    ProviderAccount.objects.create(user=owner.user, issuer=provider.issuer, sub="u-5")
    if fault == "signature":
        provider.signing_key = new_key()
    elif fault == "secret":
        settings.OIDC_CLIENT_SECRET = "mistyped"
    else:
        provider.claims["u-5"] = {fault: 1_000_000_000 if fault == "exp" else "another"}
    browser = Client()
    assert "Single sign-on did not succeed" in browser.get(way_back(browser, sub="u-5")).text
    assert not get_user(browser).is_authenticated


def test_an_address_that_is_no_provider_is_named_as_the_cause(provider, settings):
    settings.OIDC_ISSUER = f"{provider.issuer}/nothing"
    page = Client().get("/oidc/")
    assert page.status_code == 503 and "check MEMORYHUB_OIDC_ISSUER" in page.text


def test_it_is_off_unless_it_is_set(db):
    assert "/oidc/" not in Client().get("/login/").text
    assert {Client().get(path).status_code for path in ("/oidc/", "/oidc/callback/")} == {404}


@pytest.mark.parametrize(
    ("address", "cause"), [("http://login.invalid", "look like"), ("https://login.invalid", "together")]
)
def test_half_a_setting_stops_the_start(monkeypatch, address, cause):
    monkeypatch.setenv("MEMORYHUB_OIDC_ISSUER", address)
    with pytest.raises(StartupError, match=cause):
        read_environment()
