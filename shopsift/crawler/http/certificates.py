"""The root certificates against which the crawler verifies a shop's.

Twisted trusts only what OpenSSL finds in its default paths, or in `SSL_CERT_FILE` and
`SSL_CERT_DIR`. On Windows and on a plain macOS that is nothing, so more roots are added to those.
"""

import ssl
from functools import cache
from typing import Any

import certifi
from OpenSSL import SSL, crypto
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer


@implementer(IPolicyForHTTPS)
class PolicyWithRoots:
    """Wraps Scrapy's TLS policy, so that all of Scrapy's TLS settings still apply."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy

    def creatorForNetloc(self, hostname: bytes, port: int) -> "_CreatorWithRoots":  # noqa: N802
        return _CreatorWithRoots(self._policy.creatorForNetloc(hostname, port))


@implementer(IOpenSSLClientConnectionCreator)
class _CreatorWithRoots:
    def __init__(self, creator: Any) -> None:
        self._creator = creator

    def clientConnectionForTLS(self, tlsProtocol: Any) -> SSL.Connection:  # noqa: N802, N803
        connection: SSL.Connection = self._creator.clientConnectionForTLS(tlsProtocol)
        if store := connection.get_context().get_cert_store():
            for root in _roots():
                store.add_cert(root)
        return connection


@cache
def _roots() -> list[crypto.X509]:
    """Return Mozilla's roots, and those that Python trusts, which include Windows's own store."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    roots = context.get_ca_certs(binary_form=True)
    return [crypto.load_certificate(crypto.FILETYPE_ASN1, root) for root in roots]
