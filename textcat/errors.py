"""What textcat raises and warns.

TextcatError
├── DataError        the texts, the labels or the file that holds them
├── OptionError      an option's name or value
└── ModelFileError   a model file that cannot be read or written

A message says what is wrong, where, and how to mend it, so interfaces show it as it is.
"""


class TextcatError(Exception):
    """A problem that the caller can mend."""


class DataError(TextcatError):
    """The texts or labels cannot be used."""


class OptionError(TextcatError):
    """An option is unknown, out of range, or not one that the method takes."""


class ModelFileError(TextcatError):
    """A model file is missing, damaged, from a newer release, or cannot be written."""


class TextcatWarning(UserWarning):
    """The work went ahead, but something about the data deserves a look."""
