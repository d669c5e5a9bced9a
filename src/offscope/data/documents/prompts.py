"""A system prompt: what its app is for, apart from how to behave and from what it rules out."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from offscope.data.documents import wording
from offscope.data.documents.layout import unwrapped
from offscope.data.documents.records import Block, Page
from offscope.data.documents.sentences import ends_sentence, sentences, size, tidy
from offscope.data.notes import Notes, counted, some

_OPENING = 5  # blocks: a title, a date and the like may come before the role
_LONGEST_RULE = 1000  # characters. Past it, a sentence is pasted data
_ENOUGH_CUES = 4  # different ones; a page for people about a chatbot has one or two
_SUBJECT_SHARE = 0.34  # of a rule's words: "be polite about late fees" is about late fees
_LABEL_WORDS = 4  # a longer heading may be a rule on a line of its own
_QUOTES = "\"'“”«»„"


def is_prompt(name: str, blocks: list[Block]) -> bool:
    stem = PurePosixPath(name).name.lower()
    opening = [s for block in blocks[:_OPENING] for s in sentences(tidy(block.text[:2000]))]
    if wording.PROMPT_NAME.match(stem) or any(map(wording.ROLE.match, opening)):
        return True
    text = " ".join(block.text for block in blocks)[:10_000].replace("’", "'")
    likely = any(map(wording.LIKELY_NAME.search, [stem, *(s for s in opening[:1] if size(s) < 4)]))
    return sum(bool(cue.search(text)) for cue in wording.CUES) >= (2 if likely else _ENOUGH_CUES)


def prompt_page(source: str, blocks: list[Block], notes: Notes) -> Page:
    lines = [b._replace(text=tidy(b.text)) for block in blocks for b in unwrapped(block)]
    found = list(_read([line for line in lines if line.text and line.role != "code"]))
    kept = [block for block in found if block]
    subjects = dict.fromkeys(block.text for block in kept if block.role == "ruled_out")
    notes.add(
        f"Read {source} as a system prompt, without {counted(found.count(None), 'rule')} of "
        f"manner. It rules out {some(subjects, most=10) or 'no subject'}."
    )
    return Page(source, kept, "prompt")


def _read(blocks: list[Block]) -> Iterator[Block | None]:
    """The blocks to keep, and None for each rule of manner."""
    above: list[Block] = []
    lead = ""  # a line that a list goes on from
    for block, after in zip(blocks, [*blocks[1:], Block("")], strict=False):
        text = block.text.replace("’", "'")
        if block.role == "heading" and not wording.ROLE.match(text):
            above, lead = [*(h for h in above if h.level < block.level), block], ""
            yield block
            if not _governs(text) and (size(text) > _LABEL_WORDS or _refusal(text)[1]):
                yield from _sentence(text, "", listed=False)
            continue
        listed = block.role == "item" or not ends_sentence(text) or text[0] in _QUOTES
        lead = lead if listed or wording.LABEL.fullmatch(lead) else ""
        contexts = [lead] if lead else [heading.text for heading in reversed(above)]
        context = next(filter(_governs, contexts), "").replace("’", "'")
        if (cross := wording.CROSSED.match(text)) and text[cross.end() :]:
            context, text, listed = "off limits", text[cross.end() :], True
        if asked := _sample_request(text, listed):
            refused = _is_ban(context) or wording.REFUSING_REPLY.match(after.text)
            yield Block(asked, "ruled_out" if refused else "question")
        elif wording.REPLY.match(text):
            yield None
        else:
            parts = list(sentences(text))
            if text.endswith((":", "：")) and (block.role != "item" or _governs(parts[-1][:-1])):
                lead = parts[-1][:-1]
                parts = parts[:-1] if _governs(lead) else parts
            for number, sentence in enumerate(parts):
                yield from _sentence(sentence, context, listed and not number)


def _governs(label: str) -> bool:
    return _is_ban(label) or any(p.fullmatch(label) for p in (wording.NEVER, wording.STYLE))


def _is_ban(label: str) -> bool:
    """Whether what follows this heading or line are subjects to refuse."""
    return len(label) < _LONGEST_RULE and bool(wording.BAN.search(label))


def _sample_request(text: str, listed: bool) -> str:
    if label := wording.USER_SAYS.match(text):
        return text[label.end() :].strip(_QUOTES)
    quoted = text[0] in _QUOTES and text[-1] in _QUOTES
    return text.strip(_QUOTES) if listed and (quoted or text.endswith("?")) else ""


def _sentence(text: str, context: str, listed: bool) -> Iterator[Block | None]:
    if len(text) > _LONGEST_RULE:
        yield Block(text)
        return
    text = wording.STRESS.sub("", text)
    if (label := wording.LABELLED.match(text)) and _governs(label[1]):
        context, text, listed = label[1], text[label.end() :], True
    if listed and (never := wording.NEVER.fullmatch(context)) and not wording.NOT.match(text):
        text = f"{'No' if never['es'] else 'Never'} {text[:1].lower()}{text[1:]}"
    rest, subjects = _refusal(text)
    if rest == text and _is_ban(context):  # an item is a subject; other text says how to refuse
        names_subjects = listed or not wording.INSTRUCTS.search(text)
        rest, subjects = _subjects(text) if names_subjects else ("", [])
    elif wording.STYLE.fullmatch(context) and not wording.ROLE.match(rest):
        rest = ""
    yield from (Block(subject, "ruled_out") for subject in subjects)
    if _has_subject(rest):
        yield Block(wording.PERSONA.sub("", rest))
    elif not subjects:
        yield None


def _refusal(text: str) -> tuple[str, list[str]]:
    """What is left of a sentence to say what is in scope, and the subjects that it rules out."""
    if len(text) > _LONGEST_RULE or wording.POLICY.search(text):
        return text, []
    if not (matches := [match for pattern in wording.REFUSALS if (match := pattern.search(text))]):
        return text, []
    match = min(matches, key=re.Match.start)
    if wording.CONDITION.search(wording.EVEN_IF.sub("", match["subject"])):
        return text, []  # "do not discuss an order before you have its number"
    if wording.PARTY.match(match["subject"]):
        return "", []  # "do not answer the user rudely"
    allowed, subjects = _subjects(match["subject"])
    before = wording.DANGLING.sub("", text[: match.start()])
    if wording.CONDITION.match(before) and _has_subject(before) and not allowed:
        return before, []  # "if the parcel is late, do not discuss refunds"
    later, more = _refusal(after := text[match.end() :].lstrip(";, "))
    later = later if later != after or wording.PURPOSE.search(later) else ""
    return " ".join(filter(_has_subject, (before, allowed, later))), subjects + more


def _subjects(phrase: str) -> tuple[str, list[str]]:
    """Of "anything but cooking", the subject that is allowed; of "sport or war", the two."""
    phrase = wording.AFTERTHOUGHT.sub("", wording.EVEN_IF.sub("", phrase))
    examples = wording.SUCH_AS.split(phrase, 1)
    allowed = ""
    if other := wording.OTHER_THAN.search(examples[0]):
        allowed, examples[0] = (
            examples[0][other.end() :].strip(" .,("),
            examples[0][: other.start()],
        )
    if wording.EXCEPTION.search(phrase) and not other:
        return "", []  # it is in scope at times, and the prompt alone does not show when
    subjects = []
    for listing in examples:
        items = [wording.FILLER.sub("", i.strip(" .!()")) for i in wording.OR.split(listing)]
        if wording.SHARED_OBJECT.fullmatch(listing):
            items = [listing.strip(" .")]
        shared = wording.SHARED_NOUN.search(items[-1])  # as in "legal or tax advice"
        for item in filter(_has_subject, items):
            is_plural = re.search("[^s]s$", item)  # "politics" is a subject by itself
            shares = size(item) == 1 and not is_plural
            subjects.append(f"{item}{shared[0]}" if shared and shares else item)
    return allowed, subjects


def _has_subject(text: str) -> bool:
    """Whether it names something beyond the talk itself: its manner, parties and machinery."""
    if wording.ALWAYS_MANNER.search(text):
        return False
    about = wording.PERSONA.sub("", text)
    words = re.findall(r"[^\W\d_]+", re.sub(r"\{\w*\}", "", about.lower()))
    own = [word for word in words if not wording.is_generic(word)]
    if about == text and wording.MANNER.search(text) and not wording.PURPOSE.search(text):
        return len(own) > max(2, _SUBJECT_SHARE * len(words))
    return bool(own)
