import json

import pytest

from offscope.data.read import read_examples
from offscope.evaluation.dialogues import evaluate_dialogues

# Only the second turn tells the dialogues apart, and the rows are out of order.
DIALOGUES = """dialogue,turn,text,intent
a,10,qzvxk plmwr,check_balance
a,2,what is my checking balance,check_balance
b,2,recommend good soil for ferns,oos
a,1,i need some help,check_balance
b,1,i need some help,oos
"""


@pytest.fixture
def dialogues(tmp_path):
    file = tmp_path / "dialogues.csv"
    file.write_text(DIALOGUES)
    return file


@pytest.mark.parametrize("combine", ["wrd", "top", "ver"])
def test_more_turns_tell_dialogues_apart(offscope, topics_model, dialogues, combine):
    runs = [
        offscope("evaluate", topics_model, dialogues, "--json", "--turns", n, "--combine", combine)
        for n in (1, 2)
    ]
    first, second = (json.loads(run.stdout) for run in runs)
    assert (first["eer"], second["eer"]) == (0.5, 0)
    assert (second["in_scope"], second["out_of_scope"], second["turns"]) == (1, 1, 2)


def test_other_methods_read_the_dialogue_as_it_grows(detector, dialogues):
    found = evaluate_dialogues(detector, read_examples(dialogues), 2)
    assert found.outcomes[0].example.text == "i need some help / what is my checking balance"
    assert (found.metrics["eer"], found.metrics["accuracy"]) == (0, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--turns", 2, "--combine", "wrd"], "cannot join turns by wrd"),
        (["--turns", 2, "--combine", "sum"], "wrd, top or ver"),
        (["--combine", "ver"], "--turns"),
        (["--turns", 0], "from 1 to"),
        (["--turns", 2, "--oos-label", "check_balance"], "both in and out of scope"),
    ],
)
def test_bad_options_name_the_cause(offscope, model, dialogues, options, cause):
    done = offscope("evaluate", model, dialogues, *options)
    assert done.returncode == 2
    assert cause in done.stderr


def test_a_file_without_dialogues_names_the_columns(offscope, topics_model, bank):
    done = offscope("evaluate", topics_model, bank / "test.csv", "--turns", 2)
    assert "`dialogue` and `turn`" in done.stderr
