"""Finding a model by name: in a local folder, in this package, or on the Hugging Face Hub."""

import re
from pathlib import Path

from parsegym.data.files import PathLike, checked_path
from parsegym.errors import InputError, first_line
from parsegym.storage.description import DESCRIPTION, WEIGHTS

SHIPPED, DEFAULT_MODEL = ("en", "en-large", "en-ud", "en-dm"), "en"
"""The models that come with the package."""
PACKAGED = Path(__file__).parents[1] / "models"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def find_model(name: PathLike) -> Path:
    """The model's folder. A local folder comes first, then a shipped model, then the Hub."""
    path = Path(checked_path(name)).expanduser()
    if str(name) in SHIPPED and not path.is_dir():
        return PACKAGED / path
    # A mistyped name of a local folder must not be sent to the Hub.
    if not isinstance(name, str) or not _HUB_NAME.fullmatch(name) or path.parent.exists():
        return path
    from huggingface_hub import hf_hub_download

    try:
        folder = Path(hf_hub_download(name, DESCRIPTION)).parent
        # A snapshot's folder is named after its commit, and both files must come from that one.
        hf_hub_download(name, WEIGHTS, revision=folder.name)
    except Exception as error:  # the kinds differ between the library's versions
        reason = first_line(error)
        message = f"is no folder, and no parsegym model that the Hugging Face Hub gave ({reason})"
        raise InputError(message, name) from error
    return folder
