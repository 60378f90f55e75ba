"""An OpenID Connect provider on loopback: discovery, the code flow with PKCE, and ID tokens signed with RS256."""

import base64
import hashlib
import secrets
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlencode

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from flask import Flask, redirect, request
from werkzeug.serving import make_server

CLIENT_ID, CLIENT_SECRET = "memoryhub", "client-secret"
SIGN_IN_PAGE = '<form method="post"><label>Account <input name="sub"></label><button>Allow</button></form>'


def new_key():
    return rsa.generate_private_key(65537, 2048)


class Provider:
    """`claims` adds to each account's ID token, or overrides it; `signing_key` may be swapped for a false one."""

    def __init__(self):
        self.issuer, self.claims, self.signing_key = "", {}, new_key()
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.signing_key.public_key(), as_dict=True) | {"kid": "one"}
        self._codes = {}
        self.app = Flask(__name__)
        self.app.add_url_rule("/.well-known/openid-configuration", view_func=self._discovery)
        self.app.add_url_rule("/keys", view_func=lambda: {"keys": [public]})
        self.app.add_url_rule("/authorize", view_func=self._authorize, methods=["GET", "POST"])
        self.app.add_url_rule("/token", view_func=self._token, methods=["POST"])

    def _discovery(self):
        paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/keys", "issuer": ""}
        return {name: self.issuer + path for name, path in paths.items()}

    def _authorize(self):
        if request.method == "GET":
            return SIGN_IN_PAGE
        code, asked = secrets.token_hex(), request.args.to_dict()
        self._codes[code] = asked | request.form.to_dict()
        answer = {"code": code} if request.form.get("sub") else {"error": "access_denied"}
        return redirect(f"{asked['redirect_uri']}?{urlencode(answer | {'state': asked['state']})}")

    def _token(self):
        client, asked = request.authorization, self._codes.pop(request.form["code"], {})
        if (client.username, client.password) != (CLIENT_ID, CLIENT_SECRET):
            return {"error": "invalid_client"}, 401
        challenge = base64.urlsafe_b64encode(hashlib.sha256(request.form["code_verifier"].encode()).digest())
        proof = (challenge.decode().rstrip("="), request.form["redirect_uri"])
        if proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return {"error": "invalid_grant"}, 400
        now, sub = int(time.time()), asked["sub"]
        claims = {
            "iss": self.issuer,
            "aud": CLIENT_ID,
            "sub": sub,
            "nonce": asked["nonce"],
            "iat": now,
            "exp": now + 300,
        }
        token = jwt.encode(claims | self.claims.get(sub, {}), self.signing_key, "RS256", {"kid": "one"})
        return {"access_token": secrets.token_hex(), "token_type": "Bearer", "id_token": token}


@contextmanager
def running_provider(port=0):
    """Its host name differs from the hub's 127.0.0.1, so a browser takes it for another site."""
    provider = Provider()
    server = make_server("127.0.0.1", port, provider.app, threaded=True)
    provider.issuer = f"http://localhost:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield provider
    finally:
        server.shutdown()
        server.server_close()
