"""The time and memory of `parsegym parse`, as its input grows and with one very long sentence."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import tyro
from harness import data_folder, measure, table

import parsegym


@dataclass(frozen=True)
class Options:
    model: tyro.conf.Positional[Path]


def main(options: Options) -> None:
    gold = parsegym.read_corpus(data_folder() / "ewt/en_ewt-ud-train.conllu.gz")[:4000]
    texts = [sentence.text for sentence in gold]
    text, words = "\n\n".join(texts) + "\n\n", [word for s in gold for word in s.words]
    short = [" ".join(sentence.words) for sentence in gold[:100]]
    inputs = {
        "one sentence": (texts[0], "text", []),
        f"a text of {len(words):,} words": (text, "text", []),
        "that text ten times": (10 * text, "text", []),
        "the same with `--jobs 1`": (10 * text, "text", ["--jobs", 1]),
        "1,000 words among 200 short sentences": (
            "\n".join([*short, " ".join(words[:1000]), *short]),
            "tokens",
            [],
        ),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        source, output, log = (Path(folder) / name for name in ("in", "out", "log"))
        for name, (content, kind, flags) in inputs.items():
            source.write_text(content, encoding="utf-8")
            seconds, peak = measure(
                log, "parse", options.model, source, "--input-format", kind, "-o", output, *flags
            )
            rows.append([name, f"{seconds:.1f}", f"{peak:.2f}"])
    print(table(["input", "seconds", "peak GB of a process"], rows))


if __name__ == "__main__":
    main(tyro.cli(Options, description=__doc__))
