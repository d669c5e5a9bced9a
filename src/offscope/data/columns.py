"""The columns that offscope reads, under the names that people give them."""

import re
from collections.abc import Iterable
from functools import lru_cache

# Where a table has several names of one column, the earliest here wins.
ALIASES = {
    "text": "text utterance message sentence query question user_message user_input user_query "
    "user_utterance user_text user_says customer_message message_text query_text utterance_text "
    "input_text phrase training_phrase example prompt input instruction content body texts "
    "utterances messages sentences queries questions phrases examples patterns",
    "intent": "intent intent_name intent_label label_text label_name label category class topic "
    "tag route expected_intent true_intent target intents labels intent_id "
    "intent_display_name",
    "history": "history chat_history conversation_history previous_turns",
    "dialogue": "dialogue dialogue_id dialog dialog_id conversation_id conversation session_id "
    "session thread_id chat_id",
    "turn": "turn turn_id turn_index turn_idx turn_number",
    "role": "role speaker sender",
}
SPELLINGS = {  # the usual ones in lower case, for a quick first test of many rows
    alias.replace("_", space)
    for aliases in ALIASES.values()
    for alias in aliases.split()
    for space in ("_", " ", "")
}
_USER_ROLES = ("user", "customer", "human", "client", "caller", "visitor")
_BOT_ROLES = (
    *("assistant", "bot", "chatbot", "virtualagent", "virtualassistant", "ai", "model", "gpt"),
    *("agent", "operator", "system", "developer", "tool", "function"),
)


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


_MEANINGS = {
    _plain(alias): (rank, column)
    for column, aliases in ALIASES.items()
    for rank, alias in enumerate(aliases.split())
}


def find_columns(names: Iterable[str]) -> dict[str, str]:
    """For each key of ALIASES that is among `names`, its name there."""
    found: dict[str, str] = {}
    known = [name for name in names if len(name) < 40 and _plain(name) in _MEANINGS]
    for name in sorted(known, key=lambda name: _MEANINGS[_plain(name)]):
        found.setdefault(_MEANINGS[_plain(name)][1], name)
    return found


def rival_columns(names: Iterable[str], column: str) -> list[str]:
    """Those of `names` that could be `column`, numbered ones such as example_2 included."""
    return [name for name in names if column in find_columns([name.rstrip("0123456789")])]


def is_bot(role: object) -> bool:
    return isinstance(role, str) and _plain(role[:40]) in _BOT_ROLES


def is_user(role: object) -> bool:
    return not role or _plain(str(role)[:40]) in _USER_ROLES
