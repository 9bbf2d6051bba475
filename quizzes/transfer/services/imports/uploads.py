"""Store an uploaded file and its options between its preview and its confirmation."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet

from quizzes.authoring.services.images import ImageCollector
from quizzes.models import Exam, Upload
from quizzes.transfer.services.imports.options import ImportOptions

UPLOAD_RETENTION = timedelta(days=1)
# A lock outlives its request only if the process is killed.
LOCK_TIMEOUT = timedelta(minutes=1)
_LOCK_KEY = "locked_at"  # In `Upload.options`.


def store_upload(
    data: bytes, name: str, exam: Exam, *, now: datetime, is_pasted: bool = False
) -> Upload:
    title = "" if exam.pk else exam.title
    return Upload.objects.create(
        name=name,
        compressed_data=zlib.compress(data, 1),
        slug=exam.slug,
        title=title,
        is_pasted=is_pasted,
        created_at=now,
    )


def get_upload_options(upload: Upload) -> ImportOptions:
    values = {name: value for name, value in upload.options.items() if name != _LOCK_KEY}
    return ImportOptions(**values)


def save_upload_options(upload: Upload, options: ImportOptions, *, now: datetime) -> None:
    upload.options = asdict(options)
    _filter_unlocked(upload, now).update(options=upload.options)


@contextmanager
def lock_upload(upload: Upload, *, now: datetime) -> Iterator[bool]:
    """Yield whether this request acquired the lock, which lets it alone import `upload`."""
    locked_options = upload.options | {_LOCK_KEY: now.timestamp()}
    is_acquired = bool(_filter_unlocked(upload, now).update(options=locked_options))
    try:
        yield is_acquired
    finally:
        if is_acquired:
            Upload.objects.filter(pk=upload.pk).update(options=upload.options)


def is_locked_or_deleted(upload: Upload, *, now: datetime) -> bool:
    return not _filter_unlocked(upload, now).exists()


def _filter_unlocked(upload: Upload, now: datetime) -> QuerySet[Upload]:
    is_expired = Q(**{f"options__{_LOCK_KEY}__lt": (now - LOCK_TIMEOUT).timestamp()})
    return Upload.objects.filter(~Q(options__has_key=_LOCK_KEY) | is_expired, pk=upload.pk)


def save_upload_images(upload: Upload, image_collector: ImageCollector) -> None:
    """Store the encoded images, so that later previews and the import reuse them."""
    if image_collector.url_by_digest != upload.image_urls:
        image_collector.save_images()
        upload.image_urls = image_collector.url_by_digest
        Upload.objects.filter(pk=upload.pk).update(image_urls=upload.image_urls)


def move_upload(upload: Upload, exam: Exam, *, now: datetime) -> None:
    """Make `exam` the target of `upload`, and reset the options that depend on the target."""
    options = upload.options | {"objective": "", "decisions": {}}
    _filter_unlocked(upload, now).update(slug=exam.slug, title="", options=options)


def delete_upload(upload: Upload) -> None:
    Upload.objects.filter(pk=upload.pk).delete()


def delete_expired_uploads(*, now: datetime) -> None:
    for upload in Upload.objects.filter(created_at__lt=now - UPLOAD_RETENTION).only("pk"):
        delete_upload(upload)
