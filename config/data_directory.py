"""The only directory that CertPrep writes to."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
lazy from platformdirs import user_data_dir


def get_data_directory() -> Path:
    path = os.environ.get("CERTPREP_DATA_DIR") or user_data_dir("certprep")
    return Path(path).expanduser().absolute()


def is_postgresql() -> bool:
    return os.environ.get("DATABASE_URL", "").strip().lower().startswith("postgres")


def create_data_directory() -> None:
    """Create the data directory, or with PostgreSQL, a temporary one if that fails."""
    try:
        _initialize_directory(get_data_directory())
    except ImproperlyConfigured:
        if not is_postgresql():
            raise
        with suppress(OSError):
            os.environ["CERTPREP_DATA_DIR"] = tempfile.mkdtemp(prefix="certprep-")
        _initialize_directory(get_data_directory())


def _initialize_directory(directory: Path) -> None:
    """Create `directory` and its secret key file, accessible only to their owner."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        # An empty file tests that `directory` is writable, even on a full disk.
        with (
            tempfile.NamedTemporaryFile("w", dir=directory) as temporary_file,
            suppress(FileExistsError),
        ):
            if not (key_path := directory / "secret_key").exists():
                temporary_file.write(secrets.token_urlsafe(50))
                temporary_file.flush()
                os.fsync(temporary_file.fileno())
                # `link` is atomic and never overwrites, so concurrent processes get the same key.
                os.link(temporary_file.name, key_path)
    except OSError as error:
        raise ImproperlyConfigured(
            f"Cannot write to the data directory {directory}: {error.strerror}. "
            "Set CERTPREP_DATA_DIR to a directory that you own."
        ) from error
