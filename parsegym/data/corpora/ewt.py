"""The Universal Dependencies English Web Treebank."""

from collections.abc import Sequence
from pathlib import Path

from parsegym.data.corpora.cache import cache_dir, sha256
from parsegym.data.corpora.download import Download, fetch, find_file
from parsegym.data.corpora.sample import Split
from parsegym.data.formats import read_corpus
from parsegym.data.sentence import Sentence

LICENCE = "UD English EWT: CC BY-SA 4.0; Silveira, Dozat, Manning, Schuster, Schneider and others"
URL = "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.16"
CHECKSUMS = {
    "train": "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
    "dev": "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
    "test": "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
}


def load(splits: Sequence[Split], data_dir: Path | None) -> dict[Split, list[Sentence]]:
    names = {split: f"en_ewt-ud-{split}.conllu" for split in splits}
    folder = data_dir or cache_dir() / "ewt-r2.16"
    if data_dir is None:
        downloads = [
            Download(f"{URL}/{name}", folder / name, sha256, CHECKSUMS[split])
            for split, name in names.items()
        ]
        wanted = ", ".join(names.values())
        fetch(downloads, f"Put {wanted} from {URL}/ in a folder, and pass --data-dir FOLDER.")
    return {
        split: read_corpus(find_file(folder, name, f"UD English EWT, from {URL}/"))
        for split, name in names.items()
    }
