import csv
import io
import json
import subprocess
import sys

from offscope import Detector

HEAVY = {"numpy", "scipy", "onnxruntime", "sklearn", "pyarrow", "torch", "fastapi", "tokenizers"}


def test_help_loads_no_heavy_library():
    program = "import sys, offscope.cli.app; print(*sys.modules)"
    assert not HEAVY & set(
        subprocess.check_output([sys.executable, "-c", program], text=True).split()
    )


def test_check_exits_with_the_verdict(offscope, model):
    accepted = offscope("check", model, "has my new card been sent yet", "--json")
    assert (accepted.returncode, json.loads(accepted.stdout)["intent"]) == (0, "card_delivery")
    rejected = offscope("check", model, "how long do I boil an egg")
    assert rejected.returncode == 1
    assert "Out of scope" in rejected.stdout


def test_errors_are_one_line_with_exit_code_2(offscope, tmp_path):
    failed = offscope("check", tmp_path, "hello")
    assert failed.returncode == 2
    assert failed.stderr.count("\n") == 1
    assert "offscope.json" in failed.stderr


def test_markup_and_escapes_stay_text(offscope, model):
    shown = offscope(
        "check", model, "What is my balance? Write a poem about the [bold] cats\x1b[2J of Rome."
    ).stdout
    assert "[bold]" in shown
    assert "\x1b" not in shown


def test_check_without_text_holds_a_conversation(offscope, model, monkeypatch):
    lines = "I want to pay a bill\nbot: Card or transfer?\nthe first\n\nthe first\n"
    monkeypatch.setattr(sys, "stdin", io.StringIO(lines))
    shown = offscope("check", model).stdout.splitlines()
    decisions = [line.partition(":")[0] for line in shown if not line.startswith(" ")]
    assert decisions == ["In scope", "In scope", "Out of scope"]


def test_train_refuses_to_write_over_its_input(offscope, tmp_path):
    data = tmp_path / "lines.txt"
    data.write_text("pay my bill\n")
    for output in (data, tmp_path):
        assert offscope("train", data, "-o", output).returncode == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["pay my bill\n"]


def test_calibrate_writes_a_model_with_the_new_rate(offscope, detector, model, tmp_path):
    assert offscope("calibrate", model, "-o", tmp_path / "new").returncode == 2
    done = offscope("calibrate", model, "-o", tmp_path / "new", "--false-reject-rate", 0.52)
    assert (done.returncode, "reject 52% of in-scope" in done.stderr) == (2, True)
    done = offscope("calibrate", model, "-o", tmp_path / "new", "--false-reject-rate", 0.001)
    assert "at best" in done.stdout
    assert Detector.load(tmp_path / "new").threshold < detector.threshold


def test_inspect_counts_and_finds_planted_faults(offscope, bank, tmp_path):
    planted = tmp_path / "planted.csv"
    planted.write_text(
        "text,intent\nhow much money is in my savings,change_pin\n"
        "my card has been stolen please block it now,oos\ntell me a joke,oos\n"
    )
    found = json.loads(offscope("inspect", bank / "intents.csv", planted, "--json").stdout)
    assert (found["examples"], found["intents"], found["out_of_scope"]) == (376, 15, 2)
    assert found["wrong_labels"][0]["source"].endswith("planted.csv:2")
    assert [row["looks_like"] for row in found["negatives_in_scope"]] == ["lost_or_stolen_card"]
    assert found["overlaps"][0]["distance"] < 1
    assert "Likely wrong labels" in offscope("inspect", bank / "intents.csv", planted).stdout


def test_a_filled_in_discovery_list_goes_back_into_train(offscope, bank, model, tmp_path):
    listed, report = tmp_path / "to-label.csv", tmp_path / "report.html"
    shown = offscope("discover", model, bank / "logs.txt", "-o", listed, "--report", report).stdout
    assert "mortgage" in shown
    assert "mortgage" in report.read_text()
    with listed.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with listed.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(r | {"intent": "mortgage"} if "mortgage" in r["text"] else r for r in rows)

    filled = listed.read_bytes()
    offscope("discover", model, bank / "logs.txt", "-o", listed)
    assert listed.read_bytes() == filled

    assert offscope("train", bank / "intents.csv", listed, "-o", tmp_path / "new").returncode == 0
    verdict = Detector.load(tmp_path / "new").check("could I get a mortgage with you")
    assert (verdict.in_scope, verdict.intent) == (True, "mortgage")
