"""Write format_1/: a model of each method as the first release saved it, and how it judged.

python -m tests.storage.make_format_1

The encoder is MiniLM's view of single words, narrowed to 48 numbers, so that the files stay small.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel

from benchmarks.migration import release
from offscope.data.samples import sample_phrases
from offscope.data.text import split_words

HERE, BANK = Path(__file__).parent / "format_1", Path("examples/bank")
WIDTH = 48


def write_encoder(folder):
    texts = [path.read_text().lower() for path in BANK.glob("*.[ct][sx][vt]")]
    texts += sample_phrases("general", "follow_ups", "background", "nouns", most=150)
    words = ["[UNK]", "[CLS]", "[SEP]", "##s"]
    words += sorted({word for text in texts for word in split_words(text) if word.isascii()})
    vectors = SentenceTransformer("all-MiniLM-L6-v2").encode(words)
    vectors -= vectors.mean(axis=0)
    vectors = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:WIDTH].T
    torch.manual_seed(0)
    sizes = {"hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 2}
    bert = BertModel(BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes))
    bert.embeddings.word_embeddings.weight.data = torch.tensor(10 * vectors)
    bert.save_pretrained(folder)
    tokenizer = Tokenizer(models.WordPiece({w: n for n, w in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))


def main():
    HERE.mkdir(exist_ok=True)
    figures = {}
    with TemporaryDirectory() as scratch:
        write_encoder(encoder := Path("build/small-encoder"))
        negatives = Path(scratch, "negatives.json")
        negatives.write_text(json.dumps({"oos": sample_phrases("general", most=22)}))
        for method in ("kernel", "tuned", "fast", "topics", "gan"):
            model = Path(scratch, method)
            options = ["--method", method, "--encoder", encoder, "--logs", BANK / "logs.txt"]
            release("train", BANK / "intents.csv", negatives, "-o", model, *options)
            if method != "tuned":  # one model keeps the threshold that training gave it
                release("calibrate", model, BANK / "test.csv", "-o", model)
            release("calibrate", model, "-o", model, "--false-reject-rate", "0.2")
            found = json.loads(release("evaluate", model, BANK / "test.csv", "--json"))
            figures[method] = {name: found[name] for name in ("auroc", "false_reject_rate")}
            shutil.make_archive(str(HERE / method), "xztar", model)
    (HERE / "figures.json").write_text(json.dumps(figures, indent=2) + "\n")


if __name__ == "__main__":
    main()
