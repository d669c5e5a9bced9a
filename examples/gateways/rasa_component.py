"""A Rasa component that asks `offscope serve` about each message. See docs/rasa.md.

Copy this file beside config.yml, and end the pipeline with

    - name: rasa_component.ScopeCheck

It runs on Rasa's own Python and libraries: offscope need not be installed there.
"""

import logging
import os
from typing import Any

import requests
from rasa.engine.graph import GraphComponent
from rasa.engine.recipes.default_recipe import DefaultV1Recipe
from rasa.shared.constants import DEFAULT_NLU_FALLBACK_INTENT_NAME as FALLBACK
from rasa.shared.constants import INTENT_MESSAGE_PREFIX as PAYLOAD_PREFIX
from rasa.shared.core.events import BotUttered, UserUttered
from rasa.shared.core.trackers import DialogueStateTracker
from rasa.shared.nlu.training_data.message import Message

logger = logging.getLogger(__name__)

LONGEST_MESSAGE = 100_000  # the server refuses a longer one
# More than the server reads of a history, and little enough to fit in a request.
SENT_TURNS, SENT_END = 100, 1_500


@DefaultV1Recipe.register(DefaultV1Recipe.ComponentType.INTENT_CLASSIFIER, is_trainable=False)
class ScopeCheck(GraphComponent):
    """Turns a message that offscope rejects into `nlu_fallback`, and changes nothing else."""

    @staticmethod
    def get_default_config() -> dict[str, Any]:
        return {
            "url": "http://127.0.0.1:8000",
            "observe_only": False,
            "keep_intents": [],
            "timeout": 2,
        }

    @classmethod
    def create(cls, config, model_storage, resource, execution_context) -> "ScopeCheck":
        return cls(config)

    def __init__(self, config: dict[str, Any]) -> None:
        if unknown := config.keys() - self.get_default_config().keys():
            raise ValueError(f"ScopeCheck has no setting {', '.join(sorted(unknown))}.")
        self._config = config
        # Rasa saves the config in its model, which is no place for a key or a changing address.
        self._url = os.environ.get("OFFSCOPE_URL", config["url"]).rstrip("/") + "/v1/check"
        self._session = requests.Session()
        if key := os.environ.get("OFFSCOPE_API_KEY", "").strip():
            self._session.headers["x-api-key"] = key.encode()

    def process(self, messages: list[Message], tracker: DialogueStateTracker) -> list[Message]:
        for message in messages:
            text = message.get("text") or ""
            if not is_payload(text) and self._rejects(message, text, tracker):
                self._fall_back(message)
        return messages

    def _rejects(self, message: Message, text: str, tracker: DialogueStateTracker) -> bool:
        if len(text) > LONGEST_MESSAGE:
            return True
        body = {"text": text, "history": history_of(tracker)}
        try:
            reply = self._session.post(self._url, json=body, timeout=self._config["timeout"])
            reply.raise_for_status()
            verdict = reply.json()
        except requests.RequestException as error:
            logger.warning("offscope gave no verdict, so Rasa's own intent stands: %s", error)
            return False
        message.set("offscope", verdict, add_to_output=True)
        return not (verdict["in_scope"] or verdict["small_talk"])

    def _fall_back(self, message: Message) -> None:
        intent = message.get("intent") or {}
        if self._config["observe_only"]:
            return
        if intent.get("name") not in (FALLBACK, *self._config["keep_intents"]):
            fallback = {"name": FALLBACK, "confidence": 1.0}
            ranking = message.get("intent_ranking") or ([intent] if intent else [])
            message.set("intent", fallback, add_to_output=True)
            message.set("intent_ranking", [dict(fallback), *ranking], add_to_output=True)


def is_payload(text: str) -> bool:
    return text.lstrip().startswith(PAYLOAD_PREFIX)


def history_of(tracker: DialogueStateTracker) -> list[dict[str, str]]:
    """What both sides said. A button that was pressed counts as its title."""
    turns, titles = [], {}
    for event in tracker.events_after_latest_restart():
        if isinstance(event, BotUttered):
            turns.append(("assistant", event.text or ""))
            buttons = (event.data or {}).get("buttons") or []
            titles.update((button.get("payload"), button.get("title")) for button in buttons)
        elif isinstance(event, UserUttered):
            text = event.text or ""
            if is_payload(text):
                text = titles.get(text) or (event.intent_name or "").replace("_", " ")
            turns.append(("user", text))
    return [{"role": role, "content": ends(str(text))} for role, text in turns[-SENT_TURNS:]]


def ends(text: str) -> str:
    return text if len(text) <= 2 * SENT_END else text[:SENT_END] + text[-SENT_END:]
