"""Find a cleaned clause in the message as it was typed."""

from difflib import SequenceMatcher

from offscope.data.text import WORD, fold, normalize, split_words

_CLOSING = ".!?。！？؟"


def as_typed(clause: str, message: str) -> str:
    """The stretch of `message` that became `clause`, with its closing mark."""
    places = list(WORD.finditer(message))
    typed, words = [fold(normalize(place[0])) for place in places], split_words(fold(clause))
    matcher = SequenceMatcher(None, typed, words, autojunk=False)
    anchor = matcher.find_longest_match()
    if not anchor.size:
        return message.strip()
    # Cleaning may have changed a few words, or their number; the rest show where the clause ends.
    start = anchor.a - anchor.b
    low, high = max(start - len(words), 0), start + 2 * len(words)
    matcher.set_seq1(typed[low:high])
    blocks = matcher.get_matching_blocks()[:-1]
    first = max(low + blocks[0].a - blocks[0].b, 0)
    last = min(low + blocks[-1].a + len(words) - blocks[-1].b, len(places)) - 1
    end = places[last].end()
    return message[places[first].start() : end + (message[end : end + 1] in _CLOSING)]
