"""Opening a model file."""

import os
from collections.abc import Sequence

from textcat.errors import ModelFileError
from textcat.model.model import Model
from textcat.model.stages import Stages
from textcat.storage import model_file
from textcat.storage.part import as_errors_of
from textcat.storage.s3 import as_place


def load(path: str | os.PathLike[str], *, encoder: str | os.PathLike[str] | None = None) -> Model:
    """Open a model file, and return its `Model`. The file holds only arrays and JSON.

    If the model was trained with an encoder, that is opened too, and downloaded if need be.

    Args:
        path: A file that `Model.save` or `textcat train` wrote, or its s3:// address.
        encoder: Another folder or hub name at which to find the same encoder.

    Raises:
        ModelFileError: The file is missing, damaged, or from a later release.
    """
    return load_with_encoders(path, None if encoder is None else [os.fspath(encoder)])


def load_with_encoders(
    path: str | os.PathLike[str], encoders: Sequence[str] | None, *, mapped: bool = False
) -> Model:
    """Like `load`, but with a list of the only places to look for an encoder.

    Processes share a `mapped` file's memory, but break if it is overwritten in place.
    """
    stages = read_stages(path, mapped=mapped)
    with as_errors_of(str(path)):
        return Model(stages.with_encoder_among(encoders))


def read_stages(path: str | os.PathLike[str], *, mapped: bool = True) -> Stages:
    """The stages in a model file, with any encoder left unopened."""
    try:
        content = model_file.read_bytes(as_place(path), mapped=mapped)
    except OSError as error:
        raise ModelFileError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    with as_errors_of(str(path)):
        return Stages.from_parts(model_file.decode(content))
