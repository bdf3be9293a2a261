"""Where the shipped files are, and how to replace a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sikt.errors import SiktError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the top level of the project as sikt/_bundle.
ROOT = _PACKAGE / "_bundle" if (_PACKAGE / "_bundle").is_dir() else _PACKAGE.parent
APP = ROOT / "app.py"
MODELS = ROOT / "models"
SAMPLES = ROOT / "sample_data"


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block ends without error."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise SiktError(
            f"{path}: cannot be written ({error.strerror or error}). "
            "Check the folder, its permissions and the free space."
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()
