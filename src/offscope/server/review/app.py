"""The page's requests. Only this machine's own pages and programs may make them."""

import asyncio
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse
from starlette.types import Receive, Scope, Send

from offscope.errors import OffscopeError
from offscope.review import Outcome, Question, Review
from offscope.review.masking import mask
from offscope.server.access import require_local
from offscope.server.app import PAGE_POLICY, STATIC
from offscope.server.front import parse
from offscope.server.replies import Reply, as_http, to_json
from offscope.server.review.keeper import Keeper
from offscope.server.settings import MAX_BODY_BYTES
from offscope.server.uploads import Uploads

_OWN = Path(__file__).parent / "static"
_FILES = {"/": _OWN / "index.html", "/icon.svg": STATIC / "icon.svg"}
_FILES |= {"/base.css": STATIC / "page.css", **{f"/{path.name}": path for path in _OWN.iterdir()}}
# Replies quote the logs, so no cache keeps them and no other site may load them.
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": PAGE_POLICY,
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
_GROUPS, _OF_A_GROUP, _OF_A_CHANGE = 30, 10, 8


class Step(BaseModel):
    """The lines that a step is about, and for an answer, what the owner said."""

    texts: list[str] = Field([], max_length=_OF_A_GROUP)
    intent: str = ""
    edited: str | None = None


class ReviewApp:
    """An ASGI application. `stop` is called once the owner has finished, and the model is saved."""

    def __init__(
        self, review: Review, keeper: Keeper, answers: Path, stop: Callable[[], None]
    ) -> None:
        self._review, self._keeper, self._answers, self._stop = review, keeper, answers, stop
        self._uploads = Uploads()
        self._views = {"/state": self._state, "/model": self._model, "/groups": self._groups}
        self._steps = {
            "/answer": self._answer,
            "/mask": lambda step: {"masked": mask(step.edited or "")},
            "/skip": self._skip,
            "/undo": self._undo,
            "/finish": self._finish,
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, method, headers = scope["path"], scope["method"], dict(scope["headers"])
        try:
            require_local(headers)
            if method == "GET" and path in _FILES:
                return await FileResponse(_FILES[path], headers=_HEADERS)(scope, receive, send)
            if method == "GET" and path in self._views:
                found = await asyncio.to_thread(self._views[path])
            elif method == "POST" and path in self._steps:
                async with self._uploads.body(receive, headers, MAX_BODY_BYTES) as body:
                    step = parse(body, Step)
                found = await asyncio.to_thread(self._steps[path], step)
            else:
                raise HTTPException(404, "There is no such page.")
            reply = Reply(200, to_json(found))
        except (OffscopeError, OSError) as error:  # such as a full disk
            reply = Reply(422, to_json({"detail": str(error)}))
        except Exception as error:
            problem = as_http(error)
            if problem.status_code == 403:  # the server's own words name a key, which this lacks
                problem.detail = "This page answers only at localhost, and to no other site."
            reply = Reply(problem.status_code, to_json({"detail": problem.detail}), problem.headers)
        return await reply.send(send, _HEADERS)

    def _state(self, again: list[Question] | None = None) -> dict[str, Any]:
        review = self._review
        questions = again or review.next(1)
        return {
            "question": questions[0] if questions else None,
            "intents": review.intents,
            "answers": len(review.answers),
            "settled": review.settled,
            "can_undo": review.can_undo,
            "last": review.last and review.last._asdict(),
            "model": self._model(),
        }

    def _model(self) -> dict[str, Any]:
        keeper = self._keeper
        behind = keeper.behind  # read first: if it is false, `saved` is the newest
        return {
            "folder": str(keeper.folder),
            "table": str(self._answers),
            "behind": behind,
            "problem": keeper.problem,
            "saved": keeper.saved and _shown(keeper.saved),
        }

    def _groups(self) -> list[dict[str, Any]]:
        shown = []
        for group in self._review.groups[:_GROUPS]:
            messages = group.messages[:_OF_A_GROUP]
            answers = self._review.answers_to(message.text for message in messages)
            lines = [{**asdict(m), "answer": a} for m, a in zip(messages, answers, strict=True)]
            shown.append({**vars(group), "messages": lines})
        return shown

    def _answer(self, step: Step) -> dict[str, Any]:
        if len(step.texts) == 1:
            self._review.answer(step.texts[0], step.intent, edited=step.edited)
        elif step.texts:
            self._review.answer_all(step.texts, step.intent)
        self._keeper.nudge()
        return self._state()

    def _skip(self, step: Step) -> dict[str, Any]:
        for text in step.texts:
            self._review.skip(text)
        self._keeper.nudge()
        return self._state()

    def _undo(self, _: Step) -> dict[str, Any]:
        again = self._review.undo()
        self._keeper.nudge()
        return self._state(again if len(again) == 1 else None)

    def _finish(self, _: Step) -> dict[str, Any]:
        self._keeper.save()
        self._stop()
        return self._model()


def _shown(outcome: Outcome) -> dict[str, Any]:
    changes = {
        kind: {"lines": change.lines, "messages": change.messages[:_OF_A_CHANGE]}
        for kind, change in outcome.changes.items()
    }
    return {
        "answers": outcome.answers,
        "rate": outcome.detector.false_reject_rate,
        "before": outcome.before,
        "now": outcome.now,
        "changes": changes,
    }
