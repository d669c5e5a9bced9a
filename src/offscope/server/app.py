"""The routes."""

from collections.abc import Awaitable
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args, get_type_hints

from fastapi import APIRouter, HTTPException, Request, Security
from fastapi.responses import FileResponse, RedirectResponse, Response
from fastapi.security import APIKeyHeader, HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import generate_latest
from starlette.types import ASGIApp

from offscope.data.history import recent_turns
from offscope.data.text import check_message
from offscope.decision.narrowing import mask_of
from offscope.detector import Detector
from offscope.errors import DataError
from offscope.server import guardrail, schemas
from offscope.server.batching import Batcher, Message, Result
from offscope.server.front import CHOICE, MODEL_PATH, Front, Operation
from offscope.server.gate import Gate
from offscope.server.models import UNNAMED, Choice, Models, Served
from offscope.server.schemas import Block, ExplainedVerdict, Pass, ServedVerdict
from offscope.server.settings import MAX_BODY_BYTES, MAX_GUARDRAIL_BODY_BYTES, ServerSettings
from offscope.server.uploads import Uploads
from offscope.verdict import Verdict

STATIC = Path(__file__).parent / "static"
PAGE_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
GUARDRAIL_PATH = "/beta/litellm_basic_guardrail_api"

_VERDICT_FIELDS = [field.name for field in fields(Verdict)]
_REFUSALS = {
    401: "The API key is missing or wrong.",
    403: "The server has no API key, and the request names another host or site.",
    404: "No model has that name.",
    408: "The body stalled.",
    413: "The body is too large.",
    422: "The body cannot be used.",
    503: "The server is busy or stopping. Retry after the seconds in Retry-After.",
}


def create_app(models: Detector | Models, settings: ServerSettings | None = None) -> ASGIApp:
    """The ASGI application that `offscope serve` runs."""
    settings = settings or ServerSettings()
    if not isinstance(models, Models):
        models = Models({UNNAMED: models})
    metrics, uploads = models.metrics, Uploads()
    batcher = Batcher(metrics, settings)
    gate = Gate(batcher, settings)
    proxy = None
    if settings.upstream:
        from offscope.server.proxy.handler import Proxy

        proxy = Proxy(settings.upstream, gate, uploads, metrics, settings)

    app = FastAPIOffline(
        title="offscope",
        summary="Knows when a message is not for your bot.",
        version=version("offscope"),
        redoc_url=None,
        static_url="/swagger",
        lifespan=proxy.lifespan if proxy else None,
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

            def described(body: Any) -> None:
                """FastAPI reads the schema from this, and never calls it."""

            described.__annotations__["body"] = types["body"]
            api.post(
                path,
                name=handler.__name__,
                description=handler.__doc__,
                response_model=answer,
                responses=_refusals(404, 408, 413, 422, 503),
            )(described)
            operations[path] = Operation(handler, types["body"], max_bytes)

        return register

    async def answer_one(served: Served, message: Message) -> ServedVerdict | ExplainedVerdict:
        [result] = await batcher.check(served, [message])
        return _answer(served, result)

    async def answer_all(asked: dict[Served, dict[int, Message]]) -> schemas.BatchAnswer:
        answers: dict[int, ServedVerdict] = {}
        for served, messages in asked.items():
            results = await batcher.check(served, list(messages.values()))
            answers.update(zip(messages, (_answer(served, r) for r in results), strict=True))
        return schemas.BatchAnswer([answers[index] for index in sorted(answers)])

    @post("/v1/check")
    def check(
        body: schemas.CheckRequest, choice: Choice
    ) -> Awaitable[ServedVerdict | ExplainedVerdict]:
        """Is this message in scope, and which intent is it?"""
        served = choice.pick(body.model)
        return answer_one(served, _message(body, served))

    @post("/v1/check/batch")
    def check_batch(body: schemas.BatchRequest, choice: Choice) -> Awaitable[schemas.BatchAnswer]:
        """Check many messages. One that cannot be used refuses the whole request."""
        asked: dict[Served, dict[int, Message]] = {}
        for index, request in enumerate(body.messages):
            try:
                served = choice.pick(request.model or body.model)
                asked.setdefault(served, {})[index] = _message(request, served)
            except DataError as error:
                raise DataError(f"messages.{index}: {error}") from None
        return answer_all(asked)

    @post(GUARDRAIL_PATH, MAX_GUARDRAIL_BODY_BYTES)
    def litellm_guardrail(
        body: schemas.GuardrailRequest, choice: Choice
    ) -> Awaitable[Pass | Block]:
        """Judge the last user turn of a request to a LiteLLM proxy."""
        return guardrail.decide(gate, choice.pick(), body)

    @api.get(MODEL_PATH, responses=_refusals(404, 422))
    async def model(
        request: Request, response: Response, model: str | None = None
    ) -> schemas.ModelSummary:
        """What is being served."""
        choice: Choice = request.scope[CHOICE]
        try:
            served = choice.pick(model)
        except DataError as error:
            raise HTTPException(422, str(error)) from None
        response.headers.update(choice.headers)
        detector = served.detector
        return schemas.ModelSummary(
            detector.settings.method,
            detector.threshold,
            detector.false_reject_rate,
            detector.intents,
            detector.id,
            served.name or None,
            choice.names,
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
    async def page(request: Request) -> Response:
        choice: Choice = request.scope[CHOICE]
        if choice.names and not choice.prefix:
            return RedirectResponse(f"{choice.names[0]}/")
        return FileResponse(STATIC / "index.html", headers={"content-security-policy": PAGE_POLICY})

    app.include_router(api)
    for name in models.current.keys() - {UNNAMED}:
        app.add_route(f"/{name}", _with_a_slash)
    app.mount("/static", StaticFiles(directory=STATIC))
    return Front(app, operations, models, uploads, proxy, settings.api_key)


async def _with_a_slash(request: Request) -> Response:
    """The page's links are relative, so they need it."""
    return RedirectResponse(f".{request.scope['path']}/")


def _refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {code: {"model": schemas.Problem, "description": _REFUSALS[code]} for code in statuses}


def _message(request: schemas.CheckRequest, served: Served) -> Message:
    """Refuses now what the detector would, before it can fail a batch of several requests."""
    check_message(request.text)
    mask_of(request.intents, served.detector.model.decider.numbers)
    return Message(request.text, recent_turns(request.history), request.explain, request.intents)


def _answer(served: Served, result: Result) -> ServedVerdict | ExplainedVerdict:
    verdict, explanation = result
    found = {name: getattr(verdict, name) for name in _VERDICT_FIELDS}
    if explanation is None:
        return ServedVerdict(**found, model_id=served.detector.id)
    return ExplainedVerdict(**found, model_id=served.detector.id, explanation=explanation)
