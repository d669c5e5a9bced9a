"""The bodies of requests and answers, from which the OpenAPI schema is made."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from offscope.data.history import CONTENT_FIELDS, LABEL_FIELDS, ROLES
from offscope.data.text import MAX_MESSAGE_LENGTH
from offscope.server.settings import MAX_BATCH_MESSAGES
from offscope.verdict import Explanation, Verdict

# `check_message` and `recent_turns` enforce these. Pydantic's own length check would refuse a
# lone surrogate.
_TEXT = {"type": "string", "maxLength": MAX_MESSAGE_LENGTH}
_SPOKEN = {
    "type": "object",
    "required": ["role"],
    "properties": {
        "role": {"enum": [role for role, speaker in ROLES.items() if speaker]},
        **{name: {"type": ["string", "array", "object", "null"]} for name in CONTENT_FIELDS},
    },
    "anyOf": [
        *({"required": [name]} for name in CONTENT_FIELDS),
        {
            "description": "Says nothing, as when the assistant only calls a tool.",
            "properties": {name: {} for name in LABEL_FIELDS},
            "additionalProperties": {"not": {"type": "string"}},
        },
    ],
}
_SILENT = {
    "type": "object",
    "description": "Accepted, and ignored.",
    "required": ["role"],
    "properties": {"role": {"enum": [role for role, speaker in ROLES.items() if not speaker]}},
}
_ITEM = {
    "type": "object",
    "description": "An item of the Responses API that has no role. Accepted, and ignored.",
    "required": ["type"],
    "properties": {
        "type": {"type": "string", "examples": ["function_call"]},
        "role": {"type": "null"},
        **{name: {"not": {"type": "string", "minLength": 1}} for name in CONTENT_FIELDS},
    },
}
_HISTORY = {"type": "array", "items": {"anyOf": [{"type": "string"}, _SPOKEN, _SILENT, _ITEM]}}


_MODEL = Field(None, description="Which model, if the server has several.", examples=[None])


class CheckRequest(BaseModel):
    """One message, with the conversation before it."""

    model_config = ConfigDict(strict=True, extra="forbid")

    text: Annotated[str, WithJsonSchema(_TEXT)] = Field(examples=["and savings?"])
    history: Annotated[list[Any], WithJsonSchema(_HISTORY)] | None = Field(
        None,
        description="Earlier turns, oldest first: strings (user turns) or OpenAI-style messages. "
        "Only the recent ones are read.",
        examples=[["what is my checking balance"]],
    )
    explain: bool = Field(
        False, description="Add the reasons. They quote training examples.", examples=[False]
    )
    intents: list[str] | None = Field(
        None,
        description="The only intents that apply now. A message of another is rejected.",
        min_length=1,
        fail_fast=True,
        examples=[None],
    )
    model: str | None = _MODEL


class BatchRequest(BaseModel):
    """`model` is for the messages that name none of their own."""

    model_config = ConfigDict(strict=True, extra="forbid")

    messages: list[CheckRequest] = Field(max_length=MAX_BATCH_MESSAGES, fail_fast=True)
    model: str | None = _MODEL


@dataclass(kw_only=True)
class ServedVerdict(Verdict):
    """A verdict, with the id of the model that gave it."""

    model_id: str


@dataclass(kw_only=True)
class ExplainedVerdict(ServedVerdict):
    """A verdict with its reasons, as asked for by `explain`."""

    explanation: Explanation


@dataclass
class BatchAnswer:
    """One verdict for each message, in order."""

    verdicts: list[ServedVerdict | ExplainedVerdict]


@dataclass
class ModelSummary:
    """`name` is null unless the model was served as NAME=MODEL. `models` are all such names."""

    method: str
    threshold: float
    false_reject_rate: float
    intents: list[str]
    id: str
    name: str | None
    models: list[str]


@dataclass
class Health:
    status: Literal["ok"] = "ok"


@dataclass
class Problem:
    """Why a request was refused."""

    detail: str


class GuardrailRequest(BaseModel):
    """What LiteLLM's generic guardrail posts. Its other fields are ignored."""

    input_type: Literal["request", "response"] = "request"
    texts: list[str] | None = Field(None, fail_fast=True, examples=[["block my card"]])
    structured_messages: list[dict[str, Any]] | None = Field(None, fail_fast=True, examples=[None])


@dataclass
class Pass:
    action: Literal["NONE"] = "NONE"


@dataclass
class Block:
    blocked_reason: str
    action: Literal["BLOCKED"] = "BLOCKED"
