"""Makes the database that the first release left, and records what that release printed of it.

Run it with the Python of an environment where a checkout of fd205ac is installed with `.[cnn]`:

    python tests/storage/released/make.py

The text, here and in the sample, is model-written.
"""

import json
import lzma
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from michigo.analyzers.segmenters.cnn import Cnn
from michigo.analyzers.segmenters.files import to_bytes
from michigo.analyzers.segmenters.model import Training, cut
from michigo.storage.models import Trained
from michigo.storage.store import Store
from michigo.storage.tables import REVISION

HERE = Path(__file__).resolve().parent
INPUTS = [HERE.parents[2] / "samples" / "diaries.jsonl", HERE / "garden.jsonl"]
LABELS = {"焼きたて": [2], "手作り": [1], "新幹線": [1], "図書館": [2], "小麦粉": [2], "紅茶": [], "毛布": []}
QUERIES = [
    "words --json",
    "stats --json",
    "models --json",
    *(f"lookup {word} --json" for word in ("ズモった", "ヌモい", "グラゾニカ", "蒼凪", "ペルカンドラ")),
]
PRINTED = ["export", "export --version 3", "segment --kind cnn"]


def michigo(command, text=""):
    program = Path(sys.executable).with_name("michigo")
    return subprocess.check_output([program, *command.split()], input=text, encoding="utf-8")


def add_model():
    """`retrain` would make one of megabytes."""
    labels = {word: [cut(word, cuts)] for word, cuts in LABELS.items()}
    model = Cnn.train(Training(words={}, labels=labels), layers=1, filters=8, dense_units=8, min_steps=200)
    with Store("michigo.db") as store, store.write() as writer:
        trained = Trained("cnn", writer.stats().counts.bytes, 0, len(labels), 0, 0.0, None, 0.0)
        writer.models.add(trained, to_bytes(model))


def main():
    assert REVISION == "0001", "this is not the first release"
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for path in INPUTS:
            shutil.copy(path, ".")
            michigo(f"run {path.name}")
        michigo("accept ヌモい")
        michigo("accept 蒼凪 --class person --reading あおなぎ --morphs 蒼/凪")
        michigo("reject グラゾニカ")
        add_model()
        words = "".join(f"{word}\n" for word in LABELS)
        said = {
            "input": words,
            "queries": {command: json.loads(michigo(command)) for command in QUERIES},
            "printed": {command: michigo(command, words) for command in PRINTED},
        }
        (HERE / "said.json").write_text(json.dumps(said, ensure_ascii=False) + "\n", "utf-8")
        with closing(sqlite3.connect("michigo.db")) as connection:
            connection.execute("VACUUM")
        (HERE / "michigo.db.xz").write_bytes(lzma.compress(Path("michigo.db").read_bytes()))


if __name__ == "__main__":
    main()
