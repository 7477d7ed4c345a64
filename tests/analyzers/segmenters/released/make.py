"""Writes the models beside it, and what they said. Run it with commit fd205ac of michigo on the path."""

import json
import lzma
import random
from pathlib import Path

from michigo.analyzers.segmenters.files import segmenter_class, to_bytes
from michigo.analyzers.segmenters.model import Morph, Training

OPTIONS = {
    "cnn": {"filters": 8, "dense_units": 8, "min_steps": 150, "learning_rate": 0.02},
    "best": {"epochs": 2, "sweeps": 5},
    "adaptor": {"chains": 1, "iterations": 5},
}

rng, here = random.Random(0), Path(__file__).parent
roots = ["".join(rng.choices("kmsnпaeiä", k=rng.randint(2, 4))) for _ in range(60)]
labels = {}
for root in roots * 4:
    parts = {"PREF": rng.choice(["", "", "me"]), "ROOT": root, "SUFF": rng.choice(["", "s", "in", "ka"])}
    labels["".join(parts.values())] = [tuple(Morph(part, name) for name, part in parts.items() if part)]
training = Training({word: rng.randint(1, 99) for word in labels}, dict(list(labels.items())[:25]))
# Random strings lie near the thresholds, where a changed feature shows.
words = list(labels)[-40:] + ["".join(rng.choices("kmsnпaeiä-語", k=rng.randint(1, 14))) for _ in range(160)]
said = {}
for kind, options in OPTIONS.items():
    model = segmenter_class(kind).train(training, **options)
    (here / f"{kind}.model.xz").write_bytes(lzma.compress(to_bytes(model)))
    said[kind] = " ".join("/".join(map(":".join, analysis)) for analysis in model.segment(words))
(here / "said.json").write_text(
    json.dumps({"words": " ".join(words)} | said, ensure_ascii=False, indent=1) + "\n", "utf-8"
)
