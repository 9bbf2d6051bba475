import zlib
from collections.abc import Iterator
from functools import cache

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpResponseBase, StreamingHttpResponse
from django.middleware.gzip import re_accepts_gzip
from django.views.decorators.http import require_safe
from msgspec import Struct, defstruct
from msgspec.json import encode

from accounts.http import Request
from accounts.models import User
from quizzes.study.queries.personal_data import iterate_personal_data


@login_not_required
@require_safe
def download_personal_data(request: Request) -> HttpResponseBase:
    if request.learner is None:
        return redirect_to_login(request.path)
    chunks = _stream_json(request.learner)
    headers = {"Content-Disposition": 'attachment; filename="certprep-data.json"'}
    if re_accepts_gzip.search(request.headers.get("Accept-Encoding", "")):
        chunks, headers["Content-Encoding"] = _compress_chunks(chunks), "gzip"
    return StreamingHttpResponse(chunks, content_type="application/json", headers=headers)


def _compress_chunks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """`GZipMiddleware` has a fixed level, at which it takes a third of a long download's time."""
    compressor = zlib.compressobj(zlib.Z_BEST_SPEED, wbits=16 + zlib.MAX_WBITS)  # 16 selects gzip.
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


def _stream_json(user: User) -> Iterator[bytes]:
    """Yield the data of `user` as one JSON object of arrays, with a chunk for each batch."""
    for index, (name, batches) in enumerate(iterate_personal_data(user)):
        yield (b",\n" if index else b"{\n") + encode(name) + b": ["
        for batch_index, batch in enumerate(batches):
            rows = map(_define_row_type(*batch), *batch.values(), strict=True)
            yield b",\n" if batch_index else b"\n"
            yield b",\n".join(map(encode, rows))
        yield b"]"
    yield b"\n}\n"


@cache
def _define_row_type(*column_names: str) -> type[Struct]:
    """A struct encodes as a dictionary does, and is several times faster to create."""
    return defstruct("Row", column_names, gc=False)
