"""Keep one person from counting as a crowd."""

import re
from collections.abc import Iterable, Sequence

from offscope.data.samples import common_words
from offscope.data.text import WORD, split_words

_SECRET = re.compile(r"\S*(?:\d[ -]?){5}\S*|\S+@\S+|(?=\S*\d)(?=\S*[a-z]{2})\S{6,}")
_QUOTATION = (
    24  # bytes, or about five words: two people rarely type so much alike around a rare word
)


def one_line_a_person(lines: Sequence[str], examples: Iterable[str]) -> list[str]:
    """`lines`, less those that repeat an earlier one's long number, address or odd wording.

    Logs do not say who wrote a line. But someone who sends a message again and again, in whatever
    words, sends the same details.
    """
    public = common_words() | {word for text in examples for word in split_words(text)}
    claimed: set[str | bytes] = set()
    kept = []
    for line in lines:
        details: set[str | bytes] = set(_SECRET.findall(line))
        for word in WORD.finditer(line):
            if word[0] not in public:
                after, before = line[word.start() :].encode(), line[: word.end()].encode()
                around = after[:_QUOTATION], before[-_QUOTATION:]
                details.update(run for run in around if len(run) == _QUOTATION)
        if claimed.isdisjoint(details):
            kept.append(line)
        claimed |= details
    return kept
