"""Traces kept in S3, reached with the credentials that boto3 finds."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, BinaryIO

from mockdrift.errors import InputError

SCHEME = "s3://"


def find(url: str) -> list[tuple[str, int, bool]]:
    """The URLs that an object, prefix or glob stands for, with their sizes and whether hidden."""
    bucket, _, pattern = url.removeprefix(SCHEME).partition("/")
    prefix = re.split(r"[*?[]", pattern)[0]
    _client.cache_clear()  # Credentials and endpoint are read anew for each reading.
    with _translated(url):
        # Reading one object needs no right to list the bucket.
        if pattern and not pattern.endswith("/") and (head := _head(bucket, pattern)):
            return [(url, head["ContentLength"], False)]
        pages = _client().get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        sizes = {item["Key"]: item["Size"] for page in pages for item in page.get("Contents", ())}
    segments = pattern.rstrip("/").split("/") if pattern else []
    return [
        (f"{SCHEME}{bucket}/{key}", size, "/." in f"/{key}"[len(prefix) :])
        for key, size in sizes.items()
        if not key.endswith("/") and _is_under(key.split("/"), segments)
    ]


@contextmanager
def open_object(url: str) -> Iterator[BinaryIO]:
    bucket, _, key = url.removeprefix(SCHEME).partition("/")
    with _translated(url), closing(_client().get_object(Bucket=bucket, Key=key)["Body"]) as body:
        yield body


def _is_under(key: list[str], pattern: list[str]) -> bool:
    """Whether a glob matches the key or one of its folders, as it would on a disk."""
    if not pattern or not key:
        return not pattern
    if pattern[0] == "**":
        return _is_under(key, pattern[1:]) or _is_under(key[1:], pattern)
    return fnmatchcase(key[0], pattern[0]) and _is_under(key[1:], pattern[1:])


def _head(bucket: str, key: str) -> Any:
    client = _client()
    try:
        return client.head_object(Bucket=bucket, Key=key)
    except client.exceptions.ClientError:
        return None


@lru_cache(maxsize=1)
def _client() -> Any:
    import boto3

    return boto3.Session().client("s3")


os.register_at_fork(after_in_child=_client.cache_clear)  # A child must not share connections.


@contextmanager
def _translated(url: str) -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (BotoCoreError, ClientError) as error:
        code = error.response["Error"]["Code"] if isinstance(error, ClientError) else None
        raise InputError(
            f"cannot be read from S3 ({code or type(error).__name__})",
            file=url,
            next_step="Check the URL, and that your AWS credentials may list and get its objects.",
        ) from error
