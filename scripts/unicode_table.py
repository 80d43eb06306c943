"""Write the tokeniser's character table from the running Python's Unicode data.

Stored models depend on the table, so a released one is never rewritten. Newer Unicode data goes
into a new file, under a new tokeniser version. Version 1 is Unicode 15.1 (Python 3.13).

    python scripts/unicode_table.py textcat/features/terms/characters-1.npz
"""

import sys
import unicodedata

import numpy as np

SEPARATOR, LETTER, MARK, SINGLE, SIGN, SUFFIX = range(6)

# Scripts written without spaces in which one character carries meaning, and the emoji blocks.
# Whole blocks are named, so that characters assigned later are tokens too.
SINGLE_BLOCKS = [
    (0x3005, 0x3007),
    (0x3041, 0x30FA),
    (0x30FC, 0x30FF),
    (0x31F0, 0x31FF),
    (0x3400, 0x4DBF),
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x1F000, 0x1FAFF),
    (0x20000, 0x3FFFD),
]
# Box drawing and the replacement character are symbols by category, but carry no meaning.
SEPARATOR_BLOCKS = [(0x2500, 0x259F), (0xFFFC, 0xFFFD)]
# The grapheme joiner, the Arabic stretching stroke and variation selectors change only the look.
INVISIBLE_BLOCKS = [(0x34F, 0x34F), (0x640, 0x640), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF)]
ZERO_WIDTH_SPACE = "\u200b"
LOCAL_SIGNS = {"؟": "?"}


def within(character, blocks):
    return any(first <= ord(character) <= last for first, last in blocks)


def kind(character):
    category = unicodedata.category(character)
    if category[0] == "M":
        return MARK
    if character in "?!%" or category == "Sc":
        return SIGN
    if character in "+#":
        return SUFFIX
    if within(character, SINGLE_BLOCKS):
        return SINGLE
    if category == "So" and not within(character, SEPARATOR_BLOCKS):
        return SINGLE
    return LETTER if category[0] in "LN" else SEPARATOR


def is_invisible(character):
    is_format = unicodedata.category(character) == "Cf" and character != ZERO_WIDTH_SPACE
    return is_format or within(character, INVISIBLE_BLOCKS)


def fold(character):
    # Spelled out as "tm", the trade mark sign would join the name before it.
    if character in "™℠":
        return " "
    text = LOCAL_SIGNS.get(character, character)
    while (folded := unicodedata.normalize("NFKD", text).casefold()) != text:
        text = folded
    return "".join(part for part in text if not is_invisible(part))


def main(path):
    characters = [chr(code) for code in range(sys.maxunicode + 1)]
    changes = {ord(old): new for old in characters if (new := fold(old)) != old}
    np.savez_compressed(
        path,
        kinds=np.array([kind(character) for character in characters], np.uint8),
        ranks=np.array([unicodedata.combining(character) for character in characters], np.uint8),
        changed=np.array(list(changes), np.uint32),
        lengths=np.array([len(new) for new in changes.values()], np.uint8),
        replacements=np.array([ord(part) for new in changes.values() for part in new], np.uint32),
    )


if __name__ == "__main__":
    main(sys.argv[1])
