import hashlib
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.contrib.staticfiles.storage import ManifestStaticFilesStorage
from django.core.management import CommandError, call_command
lazy from whitenoise import compress

from operations.database.locks import acquire_exclusive_lock

# Brotli takes seconds for the diagrams and the admin, so only what every learner loads gets it.
BROTLI_DIRECTORIES = ("css/", "js/", "django_htmx/")
UNUSED_FILE_PATTERNS = ["htmax-*", "htmx-4*", "htmx-2.js", "django_htmx/ext/*", "select2"]


def collect_static_if_changed() -> None:
    try:
        with acquire_exclusive_lock("static"):  # Servers may share a data directory.
            _collect_unless_current()
    except OSError as error:
        raise CommandError(f"Cannot write to {settings.STATIC_ROOT}: {error}") from error


def _collect_unless_current() -> None:
    """Collect and compress the static files, unless `STATIC_ROOT` has their current digest."""
    digest, static_root = compute_static_digest(), Path(str(settings.STATIC_ROOT))
    # Deleted first and written last, so that an interrupted collection is repeated.
    digest_path = static_root / "collected"
    if digest_path.exists() and digest_path.read_text() == digest:
        return
    digest_path.unlink(missing_ok=True)
    static_root.mkdir(exist_ok=True)
    call_command(
        "collectstatic", interactive=False, clear=True, ignore=UNUSED_FILE_PATTERNS, verbosity=0
    )
    # The entry point of `python -m whitenoise.compress`.
    compress.main(["--quiet", "--no-brotli", str(static_root)])
    compressor = compress.Compressor(use_gzip=False, quiet=True)
    for name in ManifestStaticFilesStorage().hashed_files.values():  # The names that pages use.
        if name.startswith(BROTLI_DIRECTORIES) and compressor.should_compress(name):
            compressor.compress(str(static_root / name))
    digest_path.write_text(digest)


def compute_static_digest() -> str:
    digest = hashlib.sha256(version("whitenoise").encode())
    storages = {name: storage for finder in get_finders() for name, storage in finder.list(None)}
    for name in sorted(storages):
        digest.update(name.encode() + Path(storages[name].path(name)).read_bytes())
    return digest.hexdigest()
