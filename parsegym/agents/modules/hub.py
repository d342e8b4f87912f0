"""An encoder's files on the Hugging Face Hub, which a model folder names and does not hold."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from parsegym.errors import InputError, first_line

_log = logging.getLogger(__name__)
_COMMIT = re.compile("[0-9a-f]{40}")
_SECONDS_TO_ANSWER = 10


@dataclass(frozen=True)
class HubFiles:
    name: str
    revision: str
    """The hash of a commit, whose files never change."""
    files: Mapping[str, int]
    """The size of each file, in bytes."""

    def __post_init__(self) -> None:
        if not _COMMIT.fullmatch(self.revision):
            raise ValueError(f"the encoder's revision {self.revision!r} is no commit hash")

    def __str__(self) -> str:
        return f"{self.name} ({sum(self.files.values()) / 1e6:,.0f} MB)"

    def fetch(self) -> Path:
        """The files' folder in the Hub's cache. Only a file that is not there yet is requested."""
        import huggingface_hub as hub

        name, revision = self.name, self.revision
        try:
            cached = {x: hub.try_to_load_from_cache(name, x, revision=revision) for x in self.files}
            if lacking := [file for file, path in cached.items() if not isinstance(path, str)]:
                # With no network this fails at once, where a download would try again and again.
                address = hub.hf_hub_url(name, lacking[0], revision=revision)
                hub.get_hf_file_metadata(address, timeout=_SECONDS_TO_ANSWER)
                _log.warning("Fetching the encoder %s from the Hugging Face Hub, once.", self)
            # Even for a file that it has, the library's download may make a request of its own.
            cached |= {x: hub.hf_hub_download(name, x, revision=revision) for x in lacking}
        except Exception as error:  # the kinds differ between the library's versions
            command = f"hf download {name} {' '.join(self.files)} --revision {revision}"
            raise InputError(
                f"this model needs the encoder {self}, which is not in the cache, and which the "
                f"Hugging Face Hub did not give ({first_line(error)}). To fetch it ahead, run "
                f"`{command}` where there is a network, and copy the folder "
                f"models--{name.replace('/', '--')} into {hub.constants.HF_HUB_CACHE}"
            ) from error
        return Path(str(cached["config.json"])).parent
