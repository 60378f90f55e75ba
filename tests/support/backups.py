"""Places for backups: a folder, and a bucket on a real S3 server, which is MinIO's behind TLS."""

import ipaddress
import os
import socket
import ssl
import uuid
from datetime import UTC, datetime, timedelta

import boto3
import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.live import free_port
from tests.support.programs import program, serving

USER, PASSWORD = "memoryhub", "only-for-tests"
DOMAIN = "s3.localhost"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backups"


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    """The variables that lead boto3 to it."""
    path, port = tmp_path_factory.mktemp("s3"), free_port()
    certificate = _write_certificate(path)

    def is_up():
        trusting = ssl.create_default_context(cafile=certificate)
        try:
            return httpx.get(
                f"https://127.0.0.1:{port}/minio/health/cluster", verify=trusting, trust_env=False
            ).is_success
        except httpx.TransportError:
            return False

    options = {"ROOT_USER": USER, "ROOT_PASSWORD": PASSWORD, "DOMAIN": DOMAIN, "BROWSER": "off", "UPDATE": "off"}
    env = {"HOME": str(path), "PATH": os.environ["PATH"]} | {f"MINIO_{name}": value for name, value in options.items()}
    command = [program("minio-server", "minio"), "server", "--address", f"127.0.0.1:{port}", "--certs-dir", path]
    with serving([*command, path / "data"], is_up, env):
        yield {
            "ENDPOINT_URL": f"https://127.0.0.1:{port}",
            "CA_BUNDLE": str(certificate),
            "ACCESS_KEY_ID": USER,
            "SECRET_ACCESS_KEY": PASSWORD,
            "DEFAULT_REGION": "us-east-1",
            "EC2_METADATA_DISABLED": "true",
        }


@pytest.fixture
def bucket(s3_server, monkeypatch):
    for name, value in s3_server.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    resolve = socket.getaddrinfo
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda host, *rest, **options: resolve("127.0.0.1" if str(host).endswith(DOMAIN) else host, *rest, **options),
    )
    boto3.Session().client("s3").create_bucket(Bucket=(name := f"vault-{uuid.uuid4().hex[:8]}"))
    return name


def use_bucket(settings, bucket):
    """As MEMORYHUB_S3_BUCKET does."""
    backend = {"BACKEND": "lifecycle.bucket.BucketStorage", "OPTIONS": {"bucket_name": bucket}}
    settings.S3_BUCKET, settings.STORAGES = bucket, settings.STORAGES | {"default": backend}


def _write_certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, DOMAIN)])
    hosts = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName(DOMAIN), x509.DNSName(f"*.{DOMAIN}")]
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
    signed = builder.add_extension(x509.SubjectAlternativeName(hosts), critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    (folder / "private.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    (folder / "public.crt").write_bytes(signed.public_bytes(pem))
    return folder / "public.crt"
