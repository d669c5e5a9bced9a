"""Tiny encoders with random weights, saved by sentence-transformers and compared with it."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Dense, Pooling, Transformer

from offscope.encoders.bert_graph import pack
from offscope.encoders.checkpoint import ENGLISH, read_checkpoint
from offscope.encoders.sentence import SentenceEncoder, open_tokenizer
from offscope.errors import ModelError
from offscope.methods.tuned.bert import Bert
from offscope.methods.tuned.tuning import tune

# The last is longer than ModernBERT's window and MPNet's furthest bucket.
TEXTS = ["Where is my card", "ok", "", "¿cuál es mi saldo?", "pay the gas bill, " * 30 + "now"]
WIDTH = 32
SETTINGS = {
    "bert": {},
    "roberta": {"pad_token_id": 0},
    "mpnet": {},
    "modernbert": {"local_attention": 8, "global_attn_every_n_layers": 2, "pad_token_id": 0},
}


@pytest.fixture(scope="module")
def transformer(tmp_path_factory):
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENGLISH)

    def build(kind):
        torch.manual_seed(0)
        sizes = {"hidden_size": WIDTH, "intermediate_size": 48, "num_attention_heads": 2}
        config = transformers.AutoConfig.for_model(
            kind, vocab_size=len(tokenizer), num_hidden_layers=3, **sizes, **SETTINGS[kind]
        )
        model = transformers.AutoModel.from_config(config)
        for weight in model.parameters():  # as made, they attend evenly and have no biases
            weight.data += 0.1 * torch.randn_like(weight)
        folder = tmp_path_factory.mktemp(kind)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return Transformer(str(folder))

    return build


@pytest.fixture(scope="module")
def saved(transformer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    modules = [transformer("bert"), Pooling(WIDTH), Dense(WIDTH, 8)]
    prompts = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    SentenceTransformer(modules=modules, device="cpu", **prompts).save(
        str(folder), create_model_card=False
    )
    return folder


def change(file, **settings):
    file.write_text(json.dumps(json.loads(file.read_bytes()) | settings))


def assert_matches(folder):
    reference = SentenceTransformer(str(folder), device="cpu", model_kwargs={"dtype": "float32"})
    expected = reference.encode(TEXTS, normalize_embeddings=True)
    checkpoint = read_checkpoint(str(folder))
    assert SentenceEncoder.exact(checkpoint).encode(TEXTS) == pytest.approx(expected, abs=1e-5)

    rounded = SentenceEncoder.quantized(checkpoint)
    assert rounded.encode(TEXTS) == pytest.approx(expected, abs=0.05)
    alone = np.vstack([rounded.encode([text]) for text in TEXTS[:4]])
    assert np.array_equal(rounded.encode(TEXTS)[:4], alone)

    tokenizer = open_tokenizer(checkpoint.tokenizer, checkpoint.max_tokens)
    inputs = pack([tokenizer.encode(checkpoint.prompt + text).ids for text in TEXTS])
    trainable = Bert(checkpoint, torch.device("cpu")).encode(*map(torch.tensor, inputs.values()))
    assert trainable.detach().numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "pooling", "precision"),
    [
        ("bert", "max", torch.float16),
        ("roberta", "cls", torch.bfloat16),
        ("mpnet", "mean", torch.float32),
        ("modernbert", "mean", torch.float32),
        ("modernbert", "lasttoken", torch.bfloat16),
    ],
)
def test_vectors_match_in_onnx_and_in_pytorch(transformer, tmp_path, kind, pooling, precision):
    modules = [transformer(kind), Pooling(WIDTH, pooling)]
    made = SentenceTransformer(modules=modules, device="cpu").to(precision)
    made.save(str(tmp_path), create_model_card=False)
    assert_matches(tmp_path)


def test_dense_layers_and_the_default_prompt_are_applied(saved):
    assert_matches(saved)


def test_the_older_settings_are_read(transformer, tmp_path):
    made = SentenceTransformer(modules=[transformer("modernbert"), Pooling(WIDTH)], device="cpu")
    made.save(str(tmp_path), create_model_card=False)
    older = {"global_attn_every_n_layers": 2, "global_rope_theta": 500, "local_rope_theta": 50}
    change(tmp_path / "config.json", layer_types=None, rope_parameters=None, **older)
    pooling = {"word_embedding_dimension": WIDTH, "pooling_mode_max_tokens": True}
    (tmp_path / "1_Pooling/config.json").write_text(json.dumps(pooling))
    change(tmp_path / "tokenizer.json", normalizer=None)
    change(tmp_path / "tokenizer_config.json", tokenizer_class="PreTrainedTokenizerFast")
    change(tmp_path / "sentence_bert_config.json", do_lower_case=True)
    assert_matches(tmp_path)


@pytest.mark.parametrize("kind", ["mpnet", "modernbert"])
def test_tuning_moves_each_kind_towards_its_labels(transformer, tmp_path, kind):
    transformer(kind).save(str(tmp_path))
    checkpoint = read_checkpoint(str(tmp_path))
    texts = [f"{number} {word}" for number in range(50) for word in ("up", "down", "go", "no")]
    labels = np.repeat(range(50), 4)
    before = SentenceEncoder.exact(checkpoint).encode(texts)
    after = SentenceEncoder.exact(tune(checkpoint, texts, labels, before, seed=0)).encode(texts)
    same = labels == labels[:, None]
    gaps = [(v @ v.T)[same].mean() - (v @ v.T)[~same].mean() for v in (before, after)]
    assert gaps[1] > 1.05 * gaps[0]


@pytest.mark.parametrize(
    ("file", "settings", "cause"),
    [
        ("config.json", {"model_type": "t5"}, "'t5'"),
        ("config.json", {"hidden_act": "relu"}, "hidden_act='relu'"),
        ("config.json", {"position_embedding_type": "relative_key"}, "relative_key"),
        ("config.json", {"num_hidden_layers": 4}, "lacks 'encoder.layer.3"),
        ("1_Pooling/config.json", {"pooling_mode": "weightedmean"}, "weightedmean"),
        ("1_Pooling/config.json", {"pooling_mode": ["cls", "mean"]}, r"cls \+ mean"),
        ("1_Pooling/config.json", {"include_prompt": False}, "include_prompt"),
        ("2_Dense/config.json", {"activation_function": "torch.nn.ReLU"}, "ReLU"),
        ("2_Dense/config.json", {"use_residual": True}, "use_residual"),
        ("config_sentence_transformers.json", {"truncate_dim": 4}, "truncate_dim"),
        ("tokenizer.json", {"model": None}, "Cannot run"),
    ],
)
def test_what_cannot_be_applied_is_refused_by_name(saved, tmp_path, file, settings, cause):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    change(tmp_path / file, **settings)
    with pytest.raises(ModelError, match=cause):
        SentenceEncoder.named(str(tmp_path))


def test_an_unknown_module_is_refused_by_name(saved, tmp_path):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    modules = tmp_path / "modules.json"
    modules.write_text(modules.read_text().replace('.Dense"', '.LayerNorm"'))
    with pytest.raises(ModelError, match="LayerNorm"):
        read_checkpoint(str(tmp_path))


def test_weights_that_were_saved_with_a_head_are_found(saved, tmp_path):
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    weights = load_file(saved / "model.safetensors")
    save_file({f"bert.{n}": w for n, w in weights.items()}, tmp_path / "model.safetensors")
    plain, headed = (SentenceEncoder.exact(read_checkpoint(str(f))) for f in (saved, tmp_path))
    assert np.array_equal(plain.encode(TEXTS), headed.encode(TEXTS))
