"""Immutable files named by their SHA-256 digest: models, and the inputs and outputs of jobs."""

from pathlib import Path

from textcat import OptionError
from textcat.hosting import needs_extra
from textcat_service.blobs.base import BlobStore, DamagedBlobError, digest_of
from textcat_service.blobs.folder import FolderBlobs
from textcat_service.problems import unusable_folder
from textcat_service.settings import Settings, variable

__all__ = ["BlobStore", "DamagedBlobError", "digest_of", "open_blobs"]


def open_blobs(settings: Settings) -> BlobStore:
    folder = settings.data.absolute()
    try:
        if settings.store_url is None:
            return FolderBlobs(folder)
        return _open_shared(settings.store_url.get_secret_value(), folder)
    except OSError as error:
        raise unusable_folder(folder, error) from error


def _open_shared(url: str, folder: Path) -> BlobStore:
    try:
        from textcat_service.blobs.bucket import Bucket
        from textcat_service.blobs.shared import SharedBlobs
    except ImportError as error:
        raise OptionError(needs_extra(variable("store_url"), "replicas")) from error
    return SharedBlobs(Bucket(url), folder)
