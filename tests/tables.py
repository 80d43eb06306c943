"""Made-up tables on which a careless report misleads."""

import random
from datetime import date, timedelta

import textcat

_SYLLABLES = [first + second for first in "bdfgklmnprst" for second in "aeiou"]


def words(count, chance):
    return ["".join(chance.choices(_SYLLABLES, k=4)) for _ in range(count)]


def day(number):
    return date(2024, 1, 1) + timedelta(number)


def drifting(rows=600, start=0):
    """Three rows a day. Each month has its own words for the labels, and some words last."""
    texts, labels, times = [], [], []
    for row in range(start, start + rows):
        chance, label = random.Random(row), row % 3
        own = words(6, random.Random(f"{row // 120} {label}"))
        lasting = words(3, random.Random(label if chance.random() < 0.6 else chance.randrange(3)))
        texts.append(" ".join([*chance.sample(own, 2), chance.choice(lasting), *words(3, chance)]))
        labels.append("abc"[label])
        times.append(day(row // 3))
    return textcat.Corpus(texts, labels, times=times)


def by_customer(customers=range(60)):
    """Each customer has a signature and always the same label, which the rest only hints at."""
    texts, labels, groups = [], [], []
    for customer in customers:
        chance, label = random.Random(customer), customer % 3
        signature = words(2, chance)
        for _ in range(8):
            hint = words(
                3, random.Random(f"hint {label if chance.random() < 0.6 else chance.randrange(3)}")
            )
            texts.append(" ".join([chance.choice(hint), *words(3, chance), *signature]))
            labels.append("abc"[label])
            groups.append(f"customer {customer}")
    return textcat.Corpus(texts, labels, groups=groups)


MERCHANTS = [" ".join(words(2, random.Random(f"shop {number}"))) for number in range(100)]


def statement(rows, seed, numbers=True):
    """Payments to a few merchants often, and to many seldom. The second sells two things."""
    chance, texts, labels = random.Random(seed), [], []
    for shop in chance.choices(range(100), [1 / (rank + 1) for rank in range(100)], k=rows):
        label = chance.choices([0, 1], [0.6, 0.4])[0] if shop == 1 else shop % 4
        reference = f" {chance.randrange(28)}/03 REF{chance.randrange(10**6)}" * numbers
        texts.append(f"CARD {MERCHANTS[shop]}{reference}")
        labels.append(["food", "fuel", "bills", "travel"][label])
    return textcat.Corpus(texts, labels)


def lopsided(rows, seed, share=0.03):
    """A few rows are fraud. Its words are a little commoner in those than elsewhere."""
    chance, texts, labels = random.Random(seed), [], []
    usual, telling = words(300, random.Random("usual")), words(20, random.Random("telling"))
    for _ in range(rows):
        labels.append("fraud" if chance.random() < share else "fine")
        odds = 0.25 if labels[-1] == "fraud" else 0.03
        texts.append(
            " ".join(chance.choice(telling if chance.random() < odds else usual) for _ in range(8))
        )
    return textcat.Corpus(texts, labels)


def as_csv(corpus, spell=str):
    columns = {"text": corpus.texts, "label": corpus.labels, "customer": corpus.groups}
    columns["created"] = corpus.times and list(map(spell, corpus.times))
    columns = {name: column for name, column in columns.items() if column}
    return "".join(",".join(row) + "\n" for row in [columns, *zip(*columns.values(), strict=True)])


SHELVES = {
    "Food > Drinks > Tea": ("food", 4),
    "Food > Drinks > Coffee": ("food", 9),
    "Food > Bread": ("food", 2),
    "Home > Lamps": ("home", 60),
    "Home > Sofas": ("home", 1500),
    "Home": ("home", 20),
}


def shop(rows, seed):
    """Names tell the department, and only hint at the shelf. The price tells more."""
    chance, texts, labels, fields = random.Random(seed), [], [], []
    for _ in range(rows):
        label = chance.choice(list(SHELVES))
        department, price = SHELVES[label]
        hint = chance.choice(words(3, random.Random(label))) if chance.random() < 0.5 else "new"
        texts.append(
            " ".join([chance.choice(words(5, random.Random(department))), hint, *words(2, chance)])
        )
        labels.append(label)
        spelt = f"{price * chance.uniform(0.8, 1.2):,.2f} €".translate(str.maketrans(",.", ".,"))
        fields.append({"price": spelt, "store": chance.choice(["North", "South"])})
    columns = {name: [row[name] for row in fields] for name in fields[0]}
    return textcat.Corpus(texts, labels, fields=columns, hierarchy=" > ")


def shop_csv(corpus):
    levels = ([*label.split(" > "), "", ""][:3] for label in corpus.labels)
    rows = zip(corpus.texts, *corpus.fields.values(), levels, strict=True)
    lines = (";".join([text, price, store, *path]) for text, price, store, path in rows)
    return "\n".join(["text;price;store;Department;Aisle;Shelf", *lines]) + "\n"
