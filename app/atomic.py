"""Writing a file so that a crash or a full disk leaves the previous one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from engine.core.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream to a draft beside `path`, which takes its place once it is safely on disk."""
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.parent / f".fivesigma-{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is a folder or a device, not a file")
        # A rename would override the file's own protection.
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: the file is read-only")
        with draft.open("xb") as stream:
            if target.exists():
                with suppress(OSError):  # some file systems have no permissions
                    shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except FileNotFoundError:
        raise InputError(f"cannot write {path}: its folder does not exist") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            draft.unlink()
