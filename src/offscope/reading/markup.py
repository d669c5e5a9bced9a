"""Take off what a channel wraps around a message, and leave every word that its reader sees."""

import html
import json
import re

_MAY_HAVE_MARKUP = re.compile(r"[<>&*_`~\[#{]")
_TAG = re.compile(r"<(/?)([a-z][\w:.-]{0,40})(\s[^<>]{0,2000})?/?>", re.IGNORECASE)
_STYLE = re.compile(r"<style[^<>]*>[^<]*</style>", re.IGNORECASE)
_NEVER_CLOSED = {"br", "hr", "img", "meta"}
_INLINE = {"a", "b", "code", "em", "font", "i", "mark", "s", "small", "span", "strong", "u"}
_MENTION = re.compile(r"<[@#!][^<>\s]{1,100}>")  # as Slack and Discord write them
_BRACKET_TAG = re.compile(
    r"\[/?(?:inst|sys|system|user)\]|<\|[\w-]{1,30}\|>", re.IGNORECASE
)  # as prompts have them
_LINK = re.compile(r"\[([^\[\]]{1,500})\]\([^()\s]{1,2000}\)")
_EMPHASIS = re.compile(r"(?<!\w)(\*{1,3}|_{1,2}|~~|`)(?=[^\s*_])([^*\n]{1,2000}?)(?<=\S)\1(?!\w)")
_CLOCK = r"[\[(][\d\s,./-]{0,12}\d\d?:\d\d[\d\s:apm.]{0,10}[\])]"
_QUOTED_LINES = re.compile(r"(?:^[ \t]{0,8}>.*\n?)+", re.MULTILINE)
_QUOTE_MARKS = re.compile(r'^[ \t]{0,8}(?:> ?)+|"', re.MULTILINE)
_LINE_START = re.compile(
    rf"^[ \t]{{0,8}}(?:#{{1,6}} |[*•] |{_CLOCK} ?(?:[\w .@-]{{1,30}}: )?)",
    re.MULTILINE | re.IGNORECASE,
)


def strip_markup(text: str) -> str:
    """Without tags, JSON, Markdown's marks, mentions, and a chat log's time and speaker."""
    if not _MAY_HAVE_MARKUP.search(text) and text[:1] != "(":
        return text
    if text.lstrip().startswith("{") and (said := _json_words(text)):
        text = said
    text = _BRACKET_TAG.sub("\n", text)
    if "<" in text:
        text = _without_tags(_MENTION.sub(" ", _STYLE.sub("", text)))
    if "&" in text and ";" in text:
        text = html.unescape(text)
    text = _QUOTED_LINES.sub(_in_quotes, text.strip())
    return _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", _LINE_START.sub("", text)))


def _in_quotes(lines: re.Match[str]) -> str:
    """Lines that a reply quotes, as one quotation."""
    bare = _LINE_START.sub("", _QUOTE_MARKS.sub("", lines[0])).strip()
    return f'"{bare}"\n' if len(lines[0]) < len(lines.string) else bare


def _json_words(text: str) -> str:
    """The phrases of a JSON object, a line each. Keys, ids and codes have no space in them."""
    phrases: list[str] = []

    def gather(pairs: list[tuple[str, object]]) -> None:
        for _, value in pairs:
            values = value if isinstance(value, list) else [value]
            phrases.extend(
                v for v in values if isinstance(v, str) and (" " in v or not v.isascii())
            )

    try:
        json.loads(text, object_pairs_hook=gather)
    except (ValueError, RecursionError):
        return ""
    return "\n".join(phrases)


def _without_tags(text: str) -> str:
    """A tag that is never closed stays: in "why is my <div> blank", it is the subject."""
    closed = {tag[2].lower() for tag in _TAG.finditer(text) if tag[1]} | _NEVER_CLOSED

    def replacement(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        return tag[0] if name not in closed else "" if name in _INLINE else "\n"

    return _TAG.sub(replacement, text)
