"""From a request for a text model to what the proxy does with it: answer, or send it on."""

from typing import NamedTuple
from urllib.parse import unquote

from offscope.data.history import RECENT_TURNS
from offscope.server.gate import Gate, Steps, conversation_steps, loose_steps
from offscope.server.models import Served
from offscope.server.proxy import bodies
from offscope.server.proxy.bodies import Json
from offscope.server.proxy.memory import Listener, Refused, Threads
from offscope.server.proxy.refusals import refusal_reply, upstream_id
from offscope.server.proxy.routes import Kind, Route
from offscope.server.proxy.transcript import Transcript
from offscope.server.replies import Reply, to_json
from offscope.server.settings import ServerSettings

_FIELDS = {
    Kind.CHAT: "messages",
    Kind.RESPONSE: "input",
    Kind.COMPACTION: "input",
    Kind.CONVERSATION: "items",
    Kind.ITEMS: "items",
}
_ANSWERING = (Kind.CHAT, Kind.RESPONSE)
_PREVIOUS = "previous_response_id"
_NO_ITEMS = {"object": "list", "data": [], "first_id": "", "last_id": "", "has_more": False}


class Onward(NamedTuple):
    """The request goes on. `body` is None if it does so as it came."""

    body: bytes | None = None
    listener: Listener | None = None


class Screening:
    def __init__(self, gate: Gate, settings: ServerSettings) -> None:
        self._gate, self._settings = gate, settings
        self._refused, self._threads = Refused(), Threads()

    async def screen(self, served: Served, route: Route, request: Json) -> Reply | Onward:
        kind = route.kind
        if kind is Kind.COMPLETION:
            refusal = await self._gate.judge(served, loose_steps(bodies.prompts_in(request)))
            return Onward() if refusal is None else refusal_reply(kind, request, refusal)

        previous, conversation = upstream_id(request.get(_PREVIOUS)), _conversation(route, request)
        items = bodies.items_in(request, _FIELDS[kind])
        transcript = Transcript(items, self._threads.get(previous or conversation))
        # Unanswered turns stay until the verdict, for the last one may lean on them.
        unanswered = (
            [] if self._settings.observe_only else await self._clean(served, kind, transcript)
        )
        refusal = await self._gate.judge(served, _steps(kind, request, transcript))
        if refusal is not None:
            if transcript.latest is not None:
                self._refused.add(transcript.text_at(transcript.latest))
            return refusal_reply(kind, request, refusal)
        transcript.remove(unanswered)
        served.metrics.removed_turns.inc(transcript.removed_turns)

        if kind is Kind.ITEMS and transcript.changed and not transcript.items:
            return Reply(200, to_json(_NO_ITEMS))
        changed = request | {_FIELDS[kind]: transcript.items} if transcript.changed else request
        if isinstance(request.get(_PREVIOUS), str) and previous != request[_PREVIOUS]:
            changed = {key: value for key, value in changed.items() if key != _PREVIOUS}
            changed |= {_PREVIOUS: previous} if previous else {}
        stored = kind not in (Kind.CHAT, Kind.COMPACTION) and request.get("store") is not False
        return Onward(
            None if changed is request else to_json(changed).encode(),
            Listener(self._threads, transcript.turns, conversation)
            if stored or conversation
            else None,
        )

    async def _clean(self, served: Served, kind: Kind, transcript: Transcript) -> list[int]:
        """Take out what was refused. Gives the rows of off-topic turns that have no answer yet."""
        spared = transcript.latest
        if spared is not None and kind not in _ANSWERING and transcript.is_answered(spared):
            spared = None  # a whole exchange is being stored, so nothing in it is new
        transcript.remove_refused(self._settings.refusal_of(served.name), spared)
        suspects = transcript.suspects(self._refused, spared)
        if not suspects:
            return []
        rows = list(suspects)
        # No chat has more of them than a history has turns, and a request's work must be bounded.
        off_topic, recent = rows[:-RECENT_TURNS], rows[-RECENT_TURNS:]
        allowed = await self._gate.allows_each(served, transcript.messages(set(recent)))
        off_topic += [row for row, passes in zip(recent, allowed, strict=True) if not passes]
        transcript.remove(row for row in off_topic if suspects[row])
        return [row for row in off_topic if not suspects[row]]


def _conversation(route: Route, request: Json) -> str | None:
    if route.kind is Kind.ITEMS:
        return unquote(route.path).split("/")[1]
    return bodies.conversation_id(request)


def _steps(kind: Kind, request: Json, transcript: Transcript) -> Steps:
    latest = transcript.latest
    if latest is not None and (kind in _ANSWERING or not transcript.is_answered(latest)):
        return conversation_steps(transcript.turns)
    # With no other input, what the user said can only be in a stored prompt's variables.
    if all(map(bodies.is_instruction, transcript.items)) and (said := bodies.variables_in(request)):
        return conversation_steps([*transcript.turns, said])
    return []
