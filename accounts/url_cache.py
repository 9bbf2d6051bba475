"""A cache for `reverse`, which otherwise takes a tenth of the time of a page with many links."""

from functools import lru_cache
from uuid import uuid4

from django.urls import get_script_prefix, reverse

# Takes the position of each integer, so that the links to all rows share one cache entry.
_INTEGER_PLACEHOLDER = str(uuid4().int)


def reverse_cached(view_name: str, *arguments: object) -> str:
    """Return `reverse(view_name, args=arguments)`."""
    texts = [_INTEGER_PLACEHOLDER if type(value) is int else str(value) for value in arguments]
    url = _reverse(get_script_prefix(), view_name, *texts)
    for value in arguments:
        if type(value) is int:
            url = url.replace(_INTEGER_PLACEHOLDER, str(value), 1)
    return url


@lru_cache(maxsize=2048)
def _reverse(script_prefix: str, view_name: str, *arguments: str) -> str:
    """`script_prefix` is only a part of the cache key: `reverse` reads it itself."""
    return reverse(view_name, args=arguments)
