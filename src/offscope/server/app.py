"""The routes."""

from collections.abc import Awaitable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args, get_type_hints

from fastapi import APIRouter, Security
from fastapi.responses import FileResponse, Response
from fastapi.security import APIKeyHeader, HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import generate_latest
from starlette.types import ASGIApp

from offscope.data.history import recent_turns
from offscope.data.text import check_message
from offscope.errors import DataError
from offscope.server import schemas
from offscope.server.batching import Batcher, Message, Result
from offscope.server.front import Front, Operation
from offscope.server.guardrail import Guardrail
from offscope.server.metrics import Metrics
from offscope.server.schemas import Block, ExplainedVerdict, Pass
from offscope.server.settings import MAX_BODY_BYTES, MAX_GUARDRAIL_BODY_BYTES, ServerSettings
from offscope.verdict import Verdict

if TYPE_CHECKING:
    from offscope.detector import Detector

STATIC = Path(__file__).parent / "static"
PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
GUARDRAIL_PATH = "/beta/litellm_basic_guardrail_api"

_REFUSALS = {
    401: "The API key is missing or wrong.",
    403: "The server has no API key, and the request names another host or site.",
    408: "The body stalled.",
    413: "The body is too large.",
    422: "The body cannot be used.",
    503: "The server is busy or stopping. Retry after the seconds in Retry-After.",
}


def create_app(detector: "Detector", settings: ServerSettings | None = None) -> ASGIApp:
    """The ASGI application that `offscope serve` runs."""
    settings = settings or ServerSettings()
    metrics = Metrics(detector)
    batcher = Batcher(detector, metrics, settings)
    guardrail = Guardrail(batcher, metrics, settings)

    app = FastAPIOffline(
        title="offscope",
        summary="Knows when a message is not for your bot.",
        version=version("offscope"),
        redoc_url=None,
        static_url="/swagger",
    )
    # These only describe the key, for the docs' Authorize button. Front enforces it.
    schemes: list[Any] = [
        HTTPBearer(auto_error=False),
        APIKeyHeader(name="x-api-key", auto_error=False),
    ]
    api = APIRouter(
        dependencies=[Security(scheme) for scheme in schemes if settings.api_key],
        responses=_refusals(401, 403),
    )
    operations: dict[str, Operation] = {}

    def post(path: str, max_bytes: int = MAX_BODY_BYTES) -> Any:
        def register(handler: Any) -> None:
            types = get_type_hints(handler)
            [answer] = get_args(types["return"])
            api.post(path, response_model=answer, responses=_refusals(408, 413, 422, 503))(handler)
            operations[path] = Operation(handler, types["body"], max_bytes)

        return register

    async def answer_one(message: Message) -> Verdict | ExplainedVerdict:
        [result] = await batcher.check([message])
        return _answer(result)

    async def answer_all(messages: list[Message]) -> schemas.BatchAnswer:
        return schemas.BatchAnswer([_answer(result) for result in await batcher.check(messages)])

    @post("/v1/check")
    def check(body: schemas.CheckRequest) -> Awaitable[Verdict | ExplainedVerdict]:
        """Is this message in scope, and which intent is it?"""
        return answer_one(_message(body))

    @post("/v1/check/batch")
    def check_batch(body: schemas.BatchRequest) -> Awaitable[schemas.BatchAnswer]:
        """Check many messages. One that cannot be used refuses the whole request."""
        messages = []
        for index, request in enumerate(body.messages):
            try:
                messages.append(_message(request))
            except DataError as error:
                raise DataError(f"messages.{index}: {error}") from None
        return answer_all(messages)

    @post(GUARDRAIL_PATH, MAX_GUARDRAIL_BODY_BYTES)
    def litellm_guardrail(body: schemas.GuardrailRequest) -> Awaitable[Pass | Block]:
        """Judge the last user turn of a request to a LiteLLM proxy."""
        return guardrail.decide(body)

    @api.get("/v1/model")
    async def model() -> schemas.ModelSummary:
        """What is being served."""
        return schemas.ModelSummary(
            detector.settings.method,
            detector.threshold,
            detector.false_reject_rate,
            detector.intents,
        )

    @api.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def prometheus_metrics() -> Response:
        """Counts since the server started, in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type="text/plain; version=0.0.4")

    @app.get("/health", responses=_refusals(403))
    async def health() -> schemas.Health:
        """Answers once the model is loaded. Needs no key."""
        return schemas.Health()

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html", headers={"content-security-policy": PAGE_POLICY})

    app.include_router(api)
    app.mount("/static", StaticFiles(directory=STATIC))
    return Front(app, operations, metrics, settings.api_key)


def _refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": schemas.Problem, "description": _REFUSALS[code]} for code in statuses}


def _message(request: schemas.CheckRequest) -> Message:
    check_message(request.text)
    return Message(request.text, recent_turns(request.history), request.explain)


def _answer(result: Result) -> Verdict | ExplainedVerdict:
    verdict, explanation = result
    if explanation is None:
        return verdict
    return ExplainedVerdict(
        verdict.in_scope, verdict.intent, verdict.score, verdict.small_talk, explanation
    )
