"""A made-up catalogue with more labels than a flat model takes by default."""

import random

PRODUCTS = 1200

_made = random.Random(0)
_WORDS = ["".join(_made.choices("bdfgklmnprstaeiou", k=7)) for _ in range(4000)]
_FAMILIES = [_made.sample(_WORDS, 3) for _ in range(PRODUCTS // 20)]
WORDS_OF = [_FAMILIES[number // 20] + _made.sample(_WORDS, 3) for number in range(PRODUCTS)]


def name(number):
    return f"f{number // 20} > p{number}"


def rows(count, seed, each=1):
    """Return texts and labels. Low numbers are common, and many have one row or none."""
    chance = random.Random(seed)
    weights = [(number + 20) ** -0.7 for number in range(PRODUCTS)]
    drawn = [chance.choices(range(PRODUCTS), weights, k=each) for _ in range(count)]
    texts = [
        " ".join(word for n in own for word in chance.sample(WORDS_OF[n] + _WORDS[:3], 4))
        for own in drawn
    ]
    labels = [sorted(set(map(name, own))) for own in drawn]
    return texts, labels if each > 1 else [only for (only,) in labels]
