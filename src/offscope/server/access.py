"""Who may use the server: holders of the API key or, without one, programs on this machine."""

from functools import lru_cache
from hmac import compare_digest
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.exceptions import HTTPException

Headers = dict[bytes, bytes]


def is_loopback(host: str) -> bool:
    """Whether `host` is localhost or a loopback address. No name is looked up."""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def require_key(headers: Headers, key: str) -> bytes:
    """The name of the header that holds the key."""
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    if compare_digest(headers.get(b"x-api-key", b""), key.encode()):
        return b"x-api-key"
    if scheme.lower() == b"bearer" and compare_digest(token, key.encode()):
        return b"authorization"
    raise HTTPException(
        401,
        "offscope's API key is missing or wrong. Send it as 'x-api-key: KEY' "
        "or 'Authorization: Bearer KEY'.",
        {"www-authenticate": "Bearer"},
    )


def require_local(headers: Headers) -> None:
    """Keep out web pages in the owner's browser, which can reach loopback too.

    A page that posts across sites gives itself away in Origin. One that points its own
    name at 127.0.0.1 (DNS rebinding) gives itself away in Host.
    """
    host, origin = headers.get(b"host", b"localhost"), headers.get(b"origin")
    if not _names_this_machine(host) or origin not in (None, b"http://" + host):
        raise HTTPException(
            403,
            "Without an API key, this server answers only at localhost, and not to other "
            "sites' pages. To serve a proxy or another host name, set OFFSCOPE_API_KEY.",
        )


@lru_cache(maxsize=16)
def _names_this_machine(host: bytes) -> bool:
    try:
        return is_loopback(urlsplit("//" + host.decode()).hostname or "")
    except ValueError:
        return False
