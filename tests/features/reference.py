"""What the kernels should find in a text, in plain Python, and random texts to try them on."""

import random
import re
import unicodedata
from collections import Counter

from scripts import unicode_table

# Letter, mark, a token by itself, sign, and + or #; in the order of the table's kinds.
_KIND_SYMBOLS = " LMS$"
_TOKEN = re.compile(r"L[LM]*(?:\+\+|[+#](?!L))?|[S$]M*")

# Characters this old have the same properties in every Python, whatever its Unicode version.
_ANY = [chr(code) for code in range(0x10000) if unicodedata.ucd_3_2_0.category(chr(code)) != "Cn"]
_POOLS = [
    "abcAB1",
    "abcAB1",
    "  \n\t.,-'<>",
    "++#?!$€%",
    "éÉİıißﬁ½ǆ™\u0301\u0307\u0323\u00ad\u200c\u200b\ufe0f",
    "किताबपानीน้ำ한국어مِی؟ﷺ",
    "我想退货がカｶﾞ😡👍🏽𝐀𠀀\x00\ud83d",
    _ANY,
]


def random_texts(seed, count, longest=40):
    generator = random.Random(seed)
    return [
        "".join(generator.choice(pool) for pool in generator.choices(_POOLS, k=length))
        for length in generator.choices(range(longest), k=count)
    ]


def tokens(text):
    """Decomposed, as the kernels hold them."""
    folded = "".join(map(unicode_table.fold, text)).replace("ı", "i")
    folded = unicodedata.normalize("NFD", re.sub("i\u0307+", "i", folded))
    symbols = "".join(c if c in "+#" else _KIND_SYMBOLS[unicode_table.kind(c)] for c in folded)
    return [folded[match.start() : match.end()] for match in _TOKEN.finditer(symbols)]


def runs(text, longest):
    """How often each word and phrase occurs."""
    words = tokens(text)
    line = ["<", *words, ">"] if words else []
    phrases = [
        " ".join(line[first : first + length])
        for length in range(2, longest + 1)
        for first in range(len(line) - length + 1)
    ]
    return Counter(map(composed, words + phrases))


def subwords(word):
    """How often each subword occurs in a word, with a hyphen where the word goes on."""
    padded = f" {unicodedata.normalize('NFD', word)} "
    pieces = [
        padded[first : first + length]
        for length in (3, 4, 5)
        for first in range(len(padded) - length + 1)
        if length < len(padded)
    ]
    return Counter(composed(f"-{p}-".removeprefix("- ").removesuffix(" -")) for p in pieces)


def composed(text):
    return unicodedata.normalize("NFC", text)
