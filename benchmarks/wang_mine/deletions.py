"""The negatives of baselines i and j: each training text without its nouns, or its verbs.

This needs only spaCy and its English model, so it can run in an environment of its own.
"""

import argparse
import json
from pathlib import Path

import spacy

DELETED = {"nouns": {"NOUN", "PROPN"}, "verbs": {"VERB", "AUX"}}


def delete_words(tagger, texts):
    """Texts that have no such word, or nothing else, give no negative."""
    negatives = {kind: [] for kind in DELETED}
    for sentence in tagger.pipe(texts):
        for kind, tags in DELETED.items():
            kept = [token.text_with_ws for token in sentence if token.pos_ not in tags]
            if 0 < len(kept) < len(sentence):
                negatives[kind].append("".join(kept))
    return negatives


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    tagger = spacy.load("en_core_web_sm", exclude=["parser", "ner", "lemmatizer"])
    for source in sorted(parser.parse_args().data.glob("*/paper/train.jsonl")):
        rows = map(json.loads, source.read_text(encoding="utf-8").splitlines())
        output = Path("build/wang_mine", source.parents[1].name, "deletions.json")
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text(json.dumps(delete_words(tagger, [row["text"] for row in rows])))
