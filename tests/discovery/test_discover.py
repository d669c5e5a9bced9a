import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope import Detector
from offscope.data.notes import Notes
from offscope.discovery import Message, discover, grouping
from offscope.discovery.phrases import count_phrases, key_phrases
from offscope.discovery.traffic import count_messages
from offscope.encoders.sentence import SentenceEncoder
from offscope.errors import ModelError
from offscope.support.arrays import unit_rows
from offscope.verdict import Verdict

FOLLOW_UPS = ["yes", "no", "the second one", "tomorrow at 5"]


@pytest.fixture(scope="module")
def lines(bank):
    return (bank / "logs.txt").read_text(encoding="utf-8").splitlines()


@pytest.fixture(scope="module")
def found(detector, lines):
    repeats = ["talk to a human"] * 250 + ["Talk to a HUMAN!"] * 50 + ["mortgage calculator"] * 99
    return discover(detector, iter(lines + repeats + [*FOLLOW_UPS, "thanks", "hello"] * 400))


def test_a_frequent_request_comes_first_with_its_count(found):
    assert found.groups[0].messages[0] == Message("Talk to a HUMAN!", 300)
    assert (found.to_label[0]["group"], found.to_label[0]["count"]) == (1, 300)


def test_the_missing_subjects_are_groups_and_unrelated_messages_are_not(found):
    _, mortgages, coins = found.groups
    assert (mortgages.phrases[0], coins.phrases[0]) == ("mortgage", "crypto")
    assert mortgages.typical[0] == "mortgage calculator"
    assert len(mortgages.messages) > 15
    assert {"best movies of the year", "cheap flights to rome"} <= {m.text for m in found.leftovers}


def test_every_rejected_line_is_listed_once(found):
    grouped = [message for group in found.groups for message in group.messages]
    listed = grouped + found.leftovers + found.near_misses
    assert sum(message.count for message in listed) == found.rejected
    assert len(set(listed)) == len(listed)


def test_follow_ups_and_small_talk_are_in_no_count(found, lines):
    assert set(FOLLOW_UPS) <= {message.text for message in found.follow_ups}
    assert found.messages <= len(lines) + 399


def test_a_model_without_an_encoder_borrows_one_or_says_so(bank, lines, monkeypatch):
    def offline(name):
        raise ModelError("No network.")

    topics = Detector.train(bank / "intents.csv", method="topics")
    bread = {"sourdough recipes", "baking bread", "homemade baguettes"}  # no word is shared
    few = [*lines[::4], *bread]
    groups = [{m.text for m in group.messages} for group in discover(topics, few).groups]
    assert any(bread <= group for group in groups)
    monkeypatch.setattr(SentenceEncoder, "named", offline)
    assert "No network." in discover(topics, few).notes[0]


def test_filler_words_are_no_key_phrases():
    group = ["how do i get a kayak", "can i rent a kayak to go", "a kayak to share", "to a lake"]
    texts = group + [f"how do i send a sum to {number}" for number in range(9)]
    assert key_phrases(group, count_phrases(texts), len(texts)) == ["kayak"]


def test_large_logs_keep_their_frequent_messages_in_proportion():
    lines = [f"order {number}" if number % 10 else "where is it" for number in range(20_000)]
    notes, said = Notes(), []
    counted = count_messages(lines, notes, most=2000)
    total = sum(message.count for message in counted.values())
    assert 1500 < len(counted) <= 2000
    assert counted["where is it"].count / total == pytest.approx(0.1, abs=0.02)
    notes.tell(said)
    assert "random 11%" in said[0]


def verdicts_of(intents):
    return [Verdict(intent is not None, intent or "a", 0.5, False) for intent in intents]


@given(st.lists(st.tuples(st.sampled_from([None, None, "a", "b"]), st.integers(1, 5)), max_size=30))
def test_each_rejected_row_has_one_place(rows):
    vectors = unit_rows(np.random.default_rng(len(rows)).standard_normal((len(rows), 3)))
    counts = np.array([count for _, count in rows], int)
    groups, *others = grouping.group_rejected(vectors, counts, verdicts_of(i for i, _ in rows))
    placed = sorted(np.concatenate([*groups, *others]))
    assert placed == [row for row, (intent, _) in enumerate(rows) if intent is None]
    sizes = [counts[group].sum() for group in groups]
    assert sizes == sorted(sizes, reverse=True)


@pytest.mark.parametrize("shared", [0, 3])
@pytest.mark.parametrize("room", [6000, 25])
def test_subjects_are_found_whatever_all_vectors_share(monkeypatch, shared, room):
    monkeypatch.setattr(grouping, "_MOST_IN_TREE", room)
    random = np.random.default_rng(0)
    subjects = [*np.repeat(range(4), [20, 20, 20, 12]), *range(4, 14)]
    centres, noise = (unit_rows(random.standard_normal((n, 300))) for n in (15, len(subjects)))
    vectors = unit_rows(centres[subjects] + noise + shared * centres[14])
    verdicts = verdicts_of({0: "a", 1: "b"}.get(subject) for subject in subjects)
    found = grouping.group_rejected(vectors, np.ones(len(subjects), int), verdicts)
    assert [sorted(group) for group in found.groups] == [[*range(40, 60)], [*range(60, 72)]]
    assert list(found.leftovers) == [*range(72, 82)]


def test_a_missing_subject_is_found_behind_a_broad_intent(detector, lines):
    shops = "Starbucks", "Amazon", "Target", "Walmart", "Apple", "Visa", "Costco", "Ikea"
    gifts = {f"what is the balance on my {shop} gift card" for shop in shops}
    found = discover(detector, [*lines[::3], *gifts])
    [group] = [group for group in found.hidden if group.typical[0] in gifts]
    assert {message.text for message in group.messages} <= gifts
    assert (group.accepted, group.nearest_intent) == (True, "check_balance")
    assert any(row["text"] in gifts and row["group"] > len(found.groups) for row in found.to_label)
