"""HTTPS is verified, against the roots that come with shopsift and those that the user adds."""

import datetime
import ipaddress
import os
import ssl
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support import crawl, names, product

PEM = serialization.Encoding.PEM


def certificate(subject, key, root_key, extension):
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("root", subject))
    builder = x509.CertificateBuilder(
        issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    return builder.add_extension(extension, True).sign(root_key, hashes.SHA256()).public_bytes(PEM)


@pytest.fixture
def serve_tls(serve):
    """Serve a shop whose certificate is for the given address, from the root in `root.pem`."""

    def serve_tls(address="127.0.0.1"):
        root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        is_root = x509.BasicConstraints(ca=True, path_length=None)
        Path("root.pem").write_bytes(certificate("root", root_key, root_key, is_root))
        name = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
        Path("shop.pem").write_bytes(
            certificate("pood", key, root_key, name)
            + key.private_bytes(
                PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
        )
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain("shop.pem")
        return serve({"/": product("Kann")}, tls=tls)

    return serve_tls


def machine_without_roots():
    """Return an environment in which OpenSSL finds no roots, and certifi has `root.pem`."""
    Path("modules").mkdir()
    Path("modules/certifi.py").write_text("def where(): return 'root.pem'", encoding="utf-8")
    path = os.pathsep.join(["modules", os.environ.get("PYTHONPATH", "")])
    return os.environ | {"SSL_CERT_FILE": "none", "SSL_CERT_DIR": "none", "PYTHONPATH": path}


def test_an_unknown_root_is_refused_unless_verification_is_off(serve_tls):
    site = serve_tls()
    assert "certificate is not trusted" in crawl(site.url, expect=1).stderr
    assert site.paths == []
    crawl(site.shop, "-s", "DOWNLOAD_VERIFY_CERTIFICATES=False")
    assert names() == ["Kann"]


def test_a_machine_needs_no_roots_of_its_own(serve_tls):
    crawl(serve_tls().url, env=machine_without_roots())
    assert names() == ["Kann"]


def test_a_trusted_certificate_of_another_host_is_refused(serve_tls):
    site = serve_tls("127.0.0.2")
    stderr = crawl(site.url, env=machine_without_roots(), expect=1).stderr
    assert "certificate is not trusted" in stderr
    assert site.paths == []


def test_a_root_can_be_added(serve_tls):
    crawl(serve_tls().url, env=os.environ | {"SSL_CERT_FILE": "root.pem"})
    assert names() == ["Kann"]
