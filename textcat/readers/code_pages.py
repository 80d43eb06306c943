"""Guess which legacy code page some bytes are in.

charset-normalizer tells scripts apart well, but Latin code pages differ in too few letters for
it: it takes English with a few accents for cp1250. So those are judged here, by whether the
accented letters that result all belong to one language.
"""

import re
from collections import Counter

WESTERN = "cp1252"

_WESTERN_ALPHABETS = (
    "àâæçèéêëîïôùûüÿœ",  # French
    "äöüßé",  # German
    "áéíñóúü",  # Spanish
    "àáâãçéêíóôõú",  # Portuguese
    "àçèéìíïòóùúü",  # Italian, Catalan
    "áäèéëíïóöü",  # Dutch
    "åäæéöøü",  # Nordic
    "áæðéíóöúýþ",  # Icelandic
)
_CENTRAL_ALPHABETS = (
    "ąćęłńóśźż",  # Polish
    "áäčďéěíĺľňóôŕřšťúůýž",  # Czech, Slovak
    "áéíóöőúüű",  # Hungarian
    "ăâîşţ",  # Romanian
    "čćđšž",  # Croatian, Slovene
)
# The likelier code page comes first, and wins a tie.
_LATIN = {
    WESTERN: _WESTERN_ALPHABETS,
    "cp1250": _CENTRAL_ALPHABETS,
    "cp1254": ("âçğıİîöşûü",),
    "cp1257": ("ąčęėįšūųž", "āčēģīķļņšūž", "äõöüšž"),
    "iso8859_2": _CENTRAL_ALPHABETS,
    "mac_roman": _WESTERN_ALPHABETS,
    "cp850": _WESTERN_ALPHABETS,
}
_OTHER_SCRIPTS = (
    *("cp1251", "koi8_r", "cp866", "cp1253", "cp1255", "cp1256", "cp874"),
    *("gb18030", "cp932", "euc_jp", "cp949", "cp950"),
)
_TYPOGRAPHY = frozenset("‘’‚“”„«»–—…•·´°ºª£€¥¢©®™§µ×½¿¡\xa0")
_INSIDE_WORD = re.compile(r"(?<=[^\W\d])[^\w\x00-\x7f’´–—…\xa0](?=[^\W\d])")


def guess_code_page(sample: bytes) -> str:
    """The likeliest encoding of some lines that are not UTF-8."""
    # Accents stand alone among ASCII letters, whereas other scripts fill whole words.
    non_ascii = len(re.findall(rb"[\x80-\xff]", sample))
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{4,}|(?:[\x81-\x83][\x40-\xfc]){3,}", sample)))
    if in_runs > non_ascii / 3 and (encoding := _other_script(sample)):
        return encoding
    fits = {encoding: _latin_fit(sample, encoding) for encoding in _LATIN}
    likeliest = max(fits, key=fits.__getitem__)
    return likeliest if fits[likeliest] > max(0.9, fits[WESTERN] + 0.02) else WESTERN


def _other_script(sample: bytes) -> str | None:
    from charset_normalizer import from_bytes  # Most files are UTF-8, and need not wait for it.

    # Japanese bytes are valid Chinese and Korean too, but only Japanese is full of kana.
    for encoding in ("cp932", "euc_jp"):
        text = sample.decode(encoding, "replace")
        kana = len(re.findall("[ぁ-ヶ]", text))
        if "\ufffd" not in text and 3 * kana > len(re.findall(r"[^\x00-\x7f]", text)):
            return encoding
    best = from_bytes(sample, cp_isolation=list(_OTHER_SCRIPTS), threshold=0.5).best()
    return best.encoding if best else None


def _latin_fit(sample: bytes, encoding: str) -> float:
    """The largest share of the non-ASCII characters that one language accounts for."""
    text = sample.decode(encoding, "replace")
    counts = Counter(re.findall(r"[^\x00-\x7f]", text))
    typography = sum(counts[mark] for mark in _TYPOGRAPHY) - len(_INSIDE_WORD.findall(text))
    letters = max(
        sum(counts[letter] for letter in {*alphabet, *alphabet.upper()})
        for alphabet in _LATIN[encoding]
    )
    return (letters + typography) / max(1, counts.total())
