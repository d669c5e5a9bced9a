"""Each system, used as its documentation shows, on all-MiniLM-L6-v2 where it takes an encoder.

A system is a function that trains on (texts, labels), may save under `folder`, and returns a
`predict(texts) -> (intents, scores)`. Imports are local: the peers and offscope have separate
environments.
"""

from functools import partial

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

# Its default is every pair of examples once: 3,500 steps for 250 examples, 14 million for CLINC150.
SETFIT_STEPS = 300


def offscope(method, texts, labels, folder):
    from offscope import Detector

    detector = Detector.train(list(zip(texts, labels, strict=True)), method=method)
    detector.save(folder)

    def predict(batch):
        verdicts = [detector.check(batch[0])] if len(batch) == 1 else detector.check_many(batch)
        return [v.intent for v in verdicts], [v.score for v in verdicts]

    return predict


def logistic_regression(texts, labels, folder):
    """The largest chance, on the vectors that offscope uses."""
    from sklearn.linear_model import LogisticRegression

    encode = _frozen_encoder(texts)
    # Vectors of length 1 need a far weaker penalty than the default.
    model = LogisticRegression(C=30, max_iter=300).fit(encode(texts), labels)
    return lambda batch: _best(model.predict_proba(encode(batch)), model.classes_)


def nearest_example(texts, labels, folder):
    """The largest cosine, on the vectors that offscope uses."""
    encode = _frozen_encoder(texts)
    examples = encode(texts)
    return lambda batch: _best(encode(batch) @ examples.T, labels)


def setfit(texts, labels, folder):
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(ENCODER)
    arguments = TrainingArguments(
        output_dir=str(folder / "work"),
        max_steps=SETFIT_STEPS,
        save_strategy="no",
        report_to="none",
    )
    data = Dataset.from_dict({"text": texts, "label": labels})
    Trainer(model=model, args=arguments, train_dataset=data).train()
    model.save_pretrained(folder)
    return lambda batch: _best(model.predict_proba(batch, as_numpy=True), model.model_head.classes_)


def semantic_router(texts, labels, folder):
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from semantic_router import IndexedRouter, Route
    from semantic_router.encoders import FastEmbedEncoder
    from semantic_router.routers.base import run

    export = "Xenova/all-MiniLM-L6-v2"  # the same weights, as float32 ONNX
    TextEmbedding.add_custom_model(export, PoolingType.MEAN, True, ModelSource(hf=export), dim=384)
    utterances = {label: [] for label in labels}
    for text, label in zip(texts, labels, strict=True):
        utterances[label].append(text)
    routes = [Route(name=name, utterances=found) for name, found in utterances.items()]
    router = IndexedRouter(FastEmbedEncoder(name=export), routes)

    def predict(batch):
        if len(batch) == 1:
            choice = router(batch[0])
            return [choice.name], [choice.confidence]
        scored = run(router._scores_many(batch))  # its batch path, which `evaluate` uses
        return [max(s, key=s.get) for s in scored], [max(s.values()) for s in scored]

    return predict


def model2vec(texts, labels, folder):
    """Distilled here from `ENCODER`. Its makers recommend their own potion-base-32M."""
    from model2vec.distill import distill
    from model2vec.train import StaticModelForClassification

    classifier = StaticModelForClassification.from_static_model(model=distill(ENCODER))
    pipeline = classifier.fit(texts, labels).to_pipeline()
    return lambda batch: _best(pipeline.predict_proba(batch), pipeline.classes_)


def fasttext(texts, labels, folder):
    import fasttext

    def clean(text):
        return " ".join(text.lower().split())

    rows = sorted(zip(texts, labels, strict=True), key=lambda row: row[0][::-1])  # mixes the labels
    path = folder / "train.txt"
    path.write_text("".join(f"__label__{label} {clean(text)}\n" for text, label in rows))
    model = fasttext.train_supervised(
        str(path), epoch=50, lr=1.0, wordNgrams=2, thread=1, verbose=0
    )

    def predict(batch):
        names, chances = model.predict(list(map(clean, batch)))
        return [n[0].removeprefix("__label__") for n in names], [c[0] for c in chances]

    return predict


def bare_encoder(texts, labels, folder):
    """Vectors only: the least that any sentence-transformers classifier must spend."""
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(ENCODER, device="cpu")
    return lambda batch: (None, model.encode(batch))


def _frozen_encoder(examples):
    from offscope.data.text import normalize
    from offscope.encoders.language import default_encoder
    from offscope.encoders.sentence import SentenceEncoder

    encoder = SentenceEncoder.named(default_encoder([*map(normalize, examples)]))
    return lambda texts: encoder.encode_all([*map(normalize, texts)])


def _best(chances, classes):
    return [classes[column] for column in chances.argmax(axis=1)], chances.max(axis=1)


OURS = {method: partial(offscope, method) for method in ("kernel", "fast", "tuned")}
OURS |= {"logistic regression": logistic_regression, "nearest example": nearest_example}
PEERS = {
    "SetFit": setfit,
    "semantic-router": semantic_router,
    "model2vec": model2vec,
    "fastText": fasttext,
    "sentence-transformers": bare_encoder,
}
