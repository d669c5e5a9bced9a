import pytest

from offscope import Detector
from offscope.data.placeholders import without_placeholders
from offscope.data.read import read_examples
from offscope.errors import DataError


def texts_of(rows, notes=None):
    return [example.text for example in without_placeholders(read_examples(rows), notes)]


@pytest.mark.parametrize(
    "slot", ["{tool}", "{{Tool Name}}", "${tool}", "%tool%", "<tool>", "[TOOL]", "@tool", "$tool"]
)
def test_a_placeholder_is_taken_out_and_named(slot):
    notes = []
    assert texts_of([f"rent a {slot} today", "hours", slot], notes) == ["rent a today", "hours"]
    assert f"2 examples: {slot}." in notes[0]
    assert notes[1] == "Left out 1 row of nothing but placeholders: data:3."


def test_what_people_type_is_kept():
    typed = ["centre a <div>", "ask @support", "why is $HOME empty", "5% or 10%", "a%20b%20c"]
    typed += ['parse {"a": 1}', "mail a@b.org", "send $5", "what is x[0]"]
    notes = []
    assert (texts_of(typed, notes), notes) == (typed, [])


def test_negatives_stay_as_typed():
    assert texts_of([("rent {tool}", "rent"), ("print {x}", "oos")]) == ["rent", "print {x}"]


def test_placeholders_alone_are_refused():
    with pytest.raises(DataError, match="only placeholders"):
        texts_of(["{tool}"])


def test_the_name_of_a_slot_changes_no_verdict():
    def train(slot):
        rent = [f"rent a {slot}", f"lend me a {slot}", f"I need to hire a {slot} for a day"]
        return Detector.train({"rent": rent, "hours": ["when do you open", "opening hours"]})

    first, second = train("{tool}"), train("%poem%")
    messages = ["rent a ladder", "what is a tool", "write a poem"]
    assert first.check_many(messages) == second.check_many(messages)
    assert [verdict.in_scope for verdict in first.check_many(messages)] == [True, False, False]
    assert "{tool}" in first.notes[0]
