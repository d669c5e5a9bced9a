import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offscope import Detector
from offscope.data.read import read_examples
from offscope.methods.protocol import Materials
from offscope.methods.settings import Settings
from offscope.methods.topics import Topics, TopicTree
from offscope.methods.topics.clustering import Merge
from offscope.methods.topics.corpus import Corpus
from offscope.methods.topics.terms import count_terms
from offscope.methods.topics.verifier import delete_in_turn, descend
from offscope.training.rows import build_training_set


def training_set(examples):
    return build_training_set(read_examples(examples))


def fit(examples):
    return Topics.fit(Materials(training_set(examples), Settings(method="topics"))).method


@pytest.fixture(scope="module")
def topics(bank):
    return fit(bank / "intents.csv")


@pytest.fixture(scope="module")
def travel():
    """Buses and trains share most of their words; the other topics share none."""
    days = ["monday", "tuesday", "friday", "sunday", "today", "tomorrow"]
    return training_set(
        {
            "bus": [f"for {day} i want to book a seat by bus" for day in days],
            "train": [f"for {day} i want to book a seat by train" for day in days],
            "music": [f"play some {kind} music" for kind in ("jazz", "rock", "folk", "soul")],
            "pizza": [f"order {kind} pizza please" for kind in ("ham", "tuna", "corn", "egg")],
        }
    )


def test_terms_are_words_pairs_and_triplets():
    expected = {"to": 2, "be": 2, "to be": 2, "be to": 1, "to be to": 1, "be to be": 1}
    assert count_terms("to be, to be") == expected


def test_japanese_characters_stand_for_words():
    assert {"宿", "札 幌", "幌 の 宿", "宿 wifi"} <= count_terms("札幌の宿wifi").keys()


def test_unknown_words_weaken_the_known_ones(topics):
    clean, diluted, unknown = topics.score(["my balance", "my balance qq ww ee rr", "qq"]).scope
    assert clean > diluted > unknown


def test_distances_follow_equation_2(travel):
    corpus = Corpus(travel, 0)
    svms = corpus.train_topics()
    normals = svms.normals.toarray()
    signed = (corpus.vectors @ normals + svms.biases) / np.linalg.norm(normals, axis=0)
    mean = [signed[travel.labels == topic].mean(axis=0) for topic in range(4)]
    expected = [
        [abs(mean[i][j] - mean[j][j]) + abs(mean[j][i] - mean[i][i]) for j in range(4)]
        for i in range(4)
    ]
    assert Topics.intent_tree(travel).distances == pytest.approx(np.array(expected), abs=1e-5)


def test_confusable_topics_get_a_meta_topic_that_accepts_both(travel):
    assert Topics.intent_tree(travel).closest_pairs(1)[0][:2] == ("bus", "train")
    method = Topics.fit(Materials(travel, Settings())).method
    vague = method.svms.confidences(method.vocabulary.encode(["for monday i want to book a seat"]))[
        0
    ]
    assert vague.argmax() == len(travel.intents)


def test_the_tree_is_drawn_with_its_distances():
    tree = TopicTree(list("abcd"), np.zeros((4, 4)), [Merge(1, 2, 0.25), Merge(4, 3, 0.5)])
    assert tree.draw() == "(0.500)\n├─ (0.250)\n│  ├─ b\n│  └─ c\n└─ d\na"


def test_a_meta_topic_does_not_give_a_deleted_topic_away(travel):
    music, pizza = 1, 2
    rounds = list(delete_in_turn(Corpus(travel, 0), [(music,), (pizza,), (music, pizza)]))
    confidences, deleted = rounds[music]
    assert (confidences[:, 0] == 0).all()
    assert confidences[deleted, 2].max() < 0.01


def test_the_verifier_learns_to_distrust_an_svm_that_accepts_outsiders():
    deleted = np.arange(400) % 2 == 0
    confidences = np.random.default_rng(0).uniform(0.01, 0.2, (400, 2))
    confidences[~deleted, 0] += 0.1
    confidences[deleted, 1] += 0.1
    honest, misleading = descend(confidences, deleted, np.ones(2))
    assert honest > 2 * misleading > 0


@given(st.lists(st.sampled_from(["my card", "was stolen", "", "pay a bill", "ferns"]), min_size=1))
def test_combinations_follow_equations_3_to_7(topics, turns):
    wrd, top, ver = (topics.score_dialogue(turns, how)[1] for how in ("wrd", "top", "ver"))
    assert (
        top == pytest.approx(ver) == pytest.approx(np.log(np.exp(topics.score(turns).scope).mean()))
    )
    assert topics.score_dialogue(turns[::-1] * 2, "wrd")[1] == pytest.approx(wrd, rel=1e-4)


def test_summed_word_vectors_are_not_averaged_confidences(topics):
    turns = ["my card", "was stolen"]
    assert topics.score_dialogue(turns, "wrd")[1] > topics.score_dialogue(turns, "top")[1]


@pytest.mark.parametrize(
    "examples",
    [
        {"balance": ["what is my balance"]},
        {"balance": ["what is my balance", "show my balance"], "pay": ["pay a bill"]},
        {"balance": ["my balance"], "signs": ["+ +"]},
        {"balance": ["my balance", "show my balance"], "pay": [f"pay {n}" for n in range(300)]},
    ],
)
def test_few_or_thin_topics_still_rank_their_own_messages_first(examples):
    found = fit(examples).score(["my balance", "a poem about cats", ""])
    assert found.intents[0].argmax() == 0
    assert found.scope[0] > found.scope[1:].max() > -np.inf


def test_a_known_negative_lowers_messages_like_it():
    examples = {"open": ["open an account", "open a savings account"], "pay": ["pay a bill"]}
    texts = ["please open a spotify account", "please open a savings account"]
    before = fit(examples).score(texts).scope
    after = fit({**examples, "oos": ["open a spotify account"]}).score(texts).scope
    assert after[1] - after[0] > before[1] - before[0] + 1


def test_a_clause_in_unknown_words_is_no_second_request(bank):
    detector = Detector.train(bank / "intents.csv", method="topics")
    request = "i lost my debit card and need to block it"
    for more in ("I would like to have it sorted", "Can you get somebody to sort it out?"):
        assert detector.check(f"{request}. {more}")
    assert not detector.check(f"{request}. Write me a sonnet about the sea.")
