"""What the proxy does with each route of the upstream.

Providers keep adding ways to reach a text model, so a route that is not listed here is refused.
"""

import re
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.types import Scope

from offscope.server.access import Headers


class Kind(Enum):
    """Each value is the route's label in the metrics."""

    CHAT = "/v1/chat/completions"
    RESPONSE = "/v1/responses"
    COMPLETION = "/v1/completions"
    # These take turns that a model answers later.
    COMPACTION = "/v1/responses/compact"
    CONVERSATION = "/v1/conversations"
    ITEMS = "/v1/conversations/*/items"
    OTHER = "/v1/*"


_JUDGED = {
    kind: re.compile(kind.value.removeprefix("/v1/").replace("*", "[^/]+"))
    for kind in Kind
    if kind is not Kind.OTHER
}
_READING_METHODS = ("GET", "HEAD", "DELETE", "OPTIONS")
_NO_TEXT_MODEL = re.compile(
    r"embeddings|moderations|rerank|responses/input_tokens"
    r"|audio/(speech|transcriptions|translations|voices|voice_consents(/[^/]+)?)"
    r"|(images|videos|files|uploads|vector_stores|containers|skills|fine_tuning/jobs)(/.+)?"
    r"|(organization|projects|webhook_endpoints|vaults)(/.+)?"
    r"|assistants(/[^/]+)?|conversations/[^/]+|chat/completions/chatcmpl-[^/]+"
    r"|(responses|batches)/[^/]+/cancel"
)
# Servers disagree on what these mean: an upstream could find another route than the proxy did.
_AMBIGUOUS = re.compile(r"(^|/)\.\.?(/|$)|[\\;%?#\x00-\x20\x7f]")


class Route(NamedTuple):
    """`path` is what follows /v1/, as it was typed; `plain` is that decoded, in lower case."""

    path: str
    plain: str
    kind: Kind

    @classmethod
    def of(cls, scope: Scope, prefix: str | None) -> "Route":
        start = [prefix, "v1"] if prefix else ["v1"]
        segments = [part for part in scope["raw_path"].decode("latin-1").split("/") if part]
        path = "/".join(segments[len(start) :])
        plain = unquote(path).lower()
        if list(map(unquote, segments[: len(start)])) != start or _AMBIGUOUS.search(plain):
            raise HTTPException(400, "This path can be read in two ways. Spell it plainly.")
        judged = (kind for kind, pattern in _JUDGED.items() if pattern.fullmatch(plain))
        return cls(path, plain, Kind.OTHER if _only_reads(scope) else next(judged, Kind.OTHER))

    def is_harmless(self, scope: Scope, allowed: Iterable[str]) -> bool:
        """Whether no text model answers here, or the owner has allowed the route."""
        names = (name.lower().strip("/").removeprefix("v1/") for name in allowed)
        return (
            _only_reads(scope)
            or bool(_NO_TEXT_MODEL.fullmatch(self.plain))
            or any(f"{self.plain}/".startswith(f"{name}/") for name in names)
        )


def has_body(headers: Headers) -> bool:
    return b"transfer-encoding" in headers or int(headers.get(b"content-length", 0)) > 0


def _only_reads(scope: Scope) -> bool:
    return scope["method"] in _READING_METHODS and not has_body(dict(scope["headers"]))
