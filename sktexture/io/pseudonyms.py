"""Names that stand for identifiers. A patient's needs a secret key, or it could be guessed."""

import base64
import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from platformdirs import user_config_path

from sktexture.exceptions import MissingFileError, StudyError
from sktexture.io.disk.files import PathLike, whole_or_nothing

# The first group tells keys apart. An index of format 1 has none, since it was made without a key.
PSEUDONYM = re.compile(r"P-(?:([A-Z2-7]{4})-)?[A-Z2-7]{12}")
VARIABLE = "SKTEXTURE_KEY"
_SHORTEST_KEY = 16
_SHARING = f"with the variable {VARIABLE}, key_file= or --key-file"


def code(letter: str, *parts: str) -> str:
    """Return a short name that stands for identifiers, and is the same wherever they occur."""
    return f"{letter}-{_letters(hashlib.sha256(_message(letter, *parts)).digest())}"


@dataclass(frozen=True)
class Key:
    """The secret from which pseudonyms are made."""

    secret: bytes = field(repr=False)

    @property
    def mark(self) -> str:
        """Four letters that tell this key's pseudonyms from those of another."""
        return _letters(hmac.digest(self.secret, b"mark", "sha256"))[:4]

    def pseudonym(self, *parts: str) -> str:
        """Return the pseudonym of the patient who has this id."""
        digest = hmac.digest(self.secret, _message("P", *parts), "sha256")
        return f"P-{self.mark}-{_letters(digest)}"


def users_key(key_file: PathLike | None) -> Key:
    """Return the key that is given, or else the user's own, which is made on first use."""
    if key := _existing_key(key_file):
        return key
    path = _own_file()
    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with whole_or_nothing(path) as draft:
                    draft.touch(0o600)
                    draft.write_text(secrets.token_hex(32) + "\n")
    except OSError as error:
        raise StudyError(
            f"The key for pseudonyms cannot be kept in {path.parent} ({error.strerror}). Give a "
            f"secret of {_SHORTEST_KEY} characters or more {_SHARING}."
        ) from error
    return _key_in(path)


def maker_of(mark: str | None, key_file: PathLike | None) -> Callable[[str], str]:
    """Return the function that made the pseudonyms with this mark from hospital ids."""
    if mark is None:
        return lambda text: code("P", text)
    key = _existing_key(key_file)
    if key is None or key.mark != mark:
        raise StudyError(
            f"The index was made under another key (marked {mark}), so hospital ids cannot be "
            f"matched with its pseudonyms. Give that key {_SHARING}, or make the index again. Each "
            f"user's own key is in their {_own_file()}."
        )
    return key.pseudonym


def _own_file() -> Path:
    return user_config_path("sktexture", appauthor=False) / "pseudonym.key"


def _existing_key(key_file: PathLike | None) -> Key | None:
    if key_file is not None:
        return _key_in(Path(key_file).expanduser())
    if given := os.environ.get(VARIABLE):
        return _checked(os.fsencode(given), VARIABLE)
    return _key_in(_own_file()) if _own_file().exists() else None


def _key_in(path: Path) -> Key:
    if not path.is_file():
        raise MissingFileError(
            "The key file does not exist. Give the path of a file that holds it."
        )
    return _checked(path.read_bytes().removeprefix(b"\xef\xbb\xbf"), str(path))


def _checked(secret: bytes, source: str) -> Key:
    if len(secret.strip()) < _SHORTEST_KEY:
        raise StudyError(
            f"The key in {source} is so short that it could be guessed. Give one of "
            f"{_SHORTEST_KEY} characters or more."
        )
    return Key(secret.strip())


def _message(*parts: str) -> bytes:
    return "\n".join(parts).lower().encode(errors="replace")


def _letters(digest: bytes) -> str:
    return base64.b32encode(digest)[:12].decode()
