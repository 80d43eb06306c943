"""What a pretrained encoder adds in accuracy, and what it costs."""

import random
from collections import defaultdict
from collections.abc import Iterator
from statistics import mean

import textcat
from benchmarks.accuracy import accuracy
from benchmarks.corpora import load
from benchmarks.footprint import in_fresh_process, megabytes
from benchmarks.tables import print_table
from benchmarks.timing import timed
from benchmarks.trust import refused_out_of_scope

ENCODER = "Xenova/all-MiniLM-L6-v2"
QUANTISED = f"{ENCODER}:quantized"
FEW, DRAWS = 10, 5
# Published accuracies of fine-tuned BERT.
INTENTS = {"banking77": 93.7, "clinc150": 96.9}
LONG_TEXTS = {"20ng": 85.3, "ohsumed": 70.5}


def accuracies() -> None:
    headings = ["Corpus", "TF-IDF alone", "With the encoder", "Its weight", "BERT"]
    print_table("Accuracy (%)", headings, _accuracy_rows())


def cost() -> None:
    headings = ["Texts", "Encoder", "One `classify` (ms)", "In a batch (ms a text)", "Process (MB)"]
    rows = (
        [name, kind, *in_fresh_process(_cost, name, encoder, texts)]
        for name, texts in (("banking77", 1000), ("20ng", 200))
        for kind, encoder in (("none", None), ("full", ENCODER), ("quantised", QUANTISED))
    )
    print_table("Cost", headings, rows)


def _accuracy_rows() -> Iterator[list[object]]:
    for name, published in INTENTS.items():
        models = _both(load(name, "train"))
        yield [*_row(name, name, [models]), published]
        quantised = models[0], textcat.train(load(name, "train"), encoder=QUANTISED)
        yield [*_row(f"{name}, quantised", name, [quantised]), ""]
        if name == "clinc150":
            yield ["clinc150, out of scope refused", *map(refused_out_of_scope, models), "", ""]
        draws = [_both(_draw(name, seed)) for seed in range(DRAWS)]
        yield [*_row(f"{name}, {FEW} examples a label", name, draws), ""]
    for name, published in LONG_TEXTS.items():
        yield [*_row(name, name, [_both(load(name, "train"))]), published]


def _both(corpus: textcat.Corpus) -> tuple[textcat.Model, ...]:
    return textcat.train(corpus), textcat.train(corpus, encoder=ENCODER)


def _row(title: str, name: str, pairs: list[tuple[textcat.Model, ...]]) -> list[object]:
    alone, blended = (mean(accuracy(pair[side], name) for pair in pairs) for side in (0, 1))
    weights = sorted({model.options["encoder_weight"] for _, model in pairs})
    return [title, alone, blended, ", ".join(f"{weight:g}" for weight in weights)]


def _draw(name: str, seed: int) -> textcat.Corpus:
    corpus, choice, texts = load(name, "train"), random.Random(seed), defaultdict(list)
    for text, label in zip(corpus.texts, corpus.labels, strict=True):
        texts[label].append(text)
    rows = [(text, label) for label in texts for text in choice.sample(texts[label], FEW)]
    return textcat.Corpus(*map(list, zip(*rows, strict=True)))


def _cost(name: str, encoder: str | None, count: int) -> list[object]:
    options = {"encoder": encoder, "encoder_weight": 1} if encoder else {}
    model = textcat.train(_draw(name, 0), **options)
    texts = random.Random(0).sample(load(name, "test").texts, count)
    model.classify_many(["warm", "up"])
    model.classify("warm up")
    _, alone = timed(lambda: list(map(model.classify, texts)))
    _, seconds = timed(lambda: model.classify_many(texts))
    return [*(f"{1000 * each / count:.3f}" for each in (alone, seconds)), round(megabytes())]
