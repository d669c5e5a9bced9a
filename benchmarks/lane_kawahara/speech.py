"""Real recognition errors: Flite speaks each turn, and whisper-tiny writes down what it hears."""

import json
import shutil
import subprocess
import wave
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import numpy as np

from offscope.errors import OffscopeError, require_extra
from offscope.support.arrays import Floats
from offscope.support.files import replacing

RECOGNIZER = "openai/whisper-tiny"
VOICES = ["kal16", "awb", "rms", "slt"]
NOISE_DB = 18  # signal to noise; set on training dialogues, for a word error rate near 20%
_RATE = 16_000
_SAMPLES_A_FRAME = 320
_SHORTEST_WINDOW = 15 * _RATE  # Whisper pads to 30 s; much less than half of that makes it loop
_BATCH = 24


def speak(text: str) -> Floats:
    """The text in one of the voices, over white noise; the same sound every time."""
    random = np.random.default_rng(crc32(text.encode()))
    with TemporaryDirectory() as folder:
        file = str(Path(folder, "turn.wav"))
        subprocess.run(
            ["flite", "-voice", random.choice(VOICES), "-t", text, "-o", file], check=True
        )
        with wave.open(file) as sound:
            samples = np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 2**15
    return samples + random.normal(0, samples.std() / 10 ** (NOISE_DB / 20), len(samples))


class Recognizer:
    """Greedy decoding in batches, with the encoder's window cut to what the batch needs."""

    def __init__(self) -> None:
        require_extra("dev", "transformers", "Speech recognition")
        import torch
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        self._processor = WhisperProcessor.from_pretrained(RECOGNIZER)
        self._model = WhisperForConditionalGeneration.from_pretrained(
            RECOGNIZER, dtype=torch.bfloat16
        )
        self._positions = self._model.model.encoder.embed_positions.weight.detach()

    def transcribe(self, sounds: Sequence[Floats]) -> list[str]:
        import torch

        longest = max(map(len, sounds))
        frames = max(_SHORTEST_WINDOW, longest + 2 * _RATE) // _SAMPLES_A_FRAME
        positions = self._positions[:frames]
        self._model.model.encoder.embed_positions = torch.nn.Embedding.from_pretrained(positions)
        self._model.config.max_source_positions = len(positions)
        heard = self._processor(
            sounds,
            sampling_rate=_RATE,
            max_length=len(positions) * _SAMPLES_A_FRAME,
            return_tensors="pt",
            return_attention_mask=True,
        )
        tokens = self._model.generate(
            heard.input_features.bfloat16(),
            attention_mask=heard.attention_mask,
            language="en",
            max_length=12 + 5 * longest // _RATE,
        )
        return [t.strip() for t in self._processor.batch_decode(tokens, skip_special_tokens=True)]


def recognize(texts: Sequence[str], cache: Path) -> dict[str, str]:
    """What was heard for each text. `cache` grows batch by batch, so a run can resume."""
    heard = json.loads(cache.read_bytes()) if cache.exists() else {}
    if missing := sorted(set(texts) - heard.keys(), key=lambda text: (len(text), text)):
        if not shutil.which("flite"):
            raise OffscopeError("The speech condition needs Flite. Install the package flite.")
        recognizer = Recognizer()
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            heard.update(zip(batch, recognizer.transcribe([*map(speak, batch)]), strict=True))
            with replacing(cache) as scratch:
                scratch.write_text(json.dumps(heard, indent=0))
    return heard


def error_rates(pairs: Sequence[tuple[str, str]]) -> dict[str, float]:
    """Word and sentence error rates of (said, heard) pairs, in Whisper's normal spelling."""
    from transformers import WhisperTokenizer

    spell = WhisperTokenizer.from_pretrained(RECOGNIZER).normalize
    words = [(spell(said).split(), spell(heard).split()) for said, heard in pairs]
    errors = np.array([edit_distance(*pair) for pair in words])
    return {
        "wer": float(errors.sum() / sum(len(said) for said, _ in words)),
        "ser": float(np.mean(errors > 0)),
    }


def edit_distance(said: Sequence[str], heard: Sequence[str]) -> int:
    row = list(range(len(heard) + 1))
    for count, word in enumerate(said, 1):
        above, row = row, [count]
        for at, other in enumerate(heard):
            row.append(min(above[at] + (word != other), above[at + 1] + 1, row[at] + 1))
    return row[-1]
