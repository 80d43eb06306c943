"""A small model for each form that can be stored, and all that it answers."""

from dataclasses import replace
from unittest import mock

import textcat
from tests.promises import corpus
from tests.promises.releases import write_json

_WORDS = {"subwords": False, "min_df": 2, "max_terms": 200}
_SUBWORDS = {"subwords": True, "max_terms": 700}
_ENCODER = {"encoder": "Xenova/all-MiniLM-L6-v2", "encoder_weight": 1.0}
_LASSO = {"method": "logistic", "l1_penalty": 0.1}

_OF_TICKETS = {
    "linear": _SUBWORDS | {"target_precision": 0.8},
    "linear-int8": _SUBWORDS | {"max_size": "20kB", "min_confidence": {"billing": 0.9}},
    "linear-sparse": _LASSO | {"tf": "raw", "norm": "none"},
    "linear-sparse-int8": _LASSO | {"max_size": "20kB", "tf": "boolean"},
    "linear-uncalibrated": {"calibrate": False, "tf": "augmented", "ngrams": 3},
    "linear-stop-words": {"stop_words": ["the", "my", "пароль"], "tf": "max"},
    "linear-stemmed": {"stop_words": "english", "stem": "english", "tf": "bm25"},
    "linear-costs": {"costs": {"billing": 5}, "target_recall": {"shipping": 0.9}},
    "linear-html": {"clean": "html"},
    "linear-email": {"clean": "email"},
    "linear-encoder": _ENCODER,
    "linear-encoder-prefix": _ENCODER | {"encoder_prefix": "query: "},
    "neighbors-similarity": _SUBWORDS | {"method": "knn", "k": 5},
    "neighbors-majority": {"method": "knn", "vote": "majority", "term_weights": "chi_squared"},
    "neighbors-euclidean": {"method": "knn", "vote": "inverse_distance", "metric": "euclidean"},
    "neighbors-parzen": {"method": "knn", "vote": "parzen"},
    "pool": {"method": "knn", "vote": "pool", "k": 2},
    "local-adaptive-vote": {"method": "adaptive_knn", "k": 5},
    "local-regression": {"method": "local_regression", "k": 10},
    "local-sparse-code": {"method": "sparse_coding", "k": 10},
    "kernel-rbf": {"method": "kernel_ridge"},
    "kernel-linear": {"method": "kernel_ridge", "kernel": "linear", "landmarks": 12},
    "kernel-polynomial": {"method": "perceptron", "variant": "dual", "kernel": "polynomial"},
    "prototypes-cosine": {"method": "rocchio", "prototypes": 2},
    "prototypes-mixture": {"method": "rocchio", "prototypes": 2, "variant": "em"},
    "quadratic-isotropic": {"method": "gaussian", "covariance": "isotropic_per_label"},
    "quadratic-diagonal": {"method": "gaussian", "covariance": "diagonal"},
    "quadratic-encoder": _ENCODER | {"method": "gaussian", "covariance": "isotropic_per_label"},
    "projected-quadratic-full": {"method": "gaussian", "covariance": "full", "svd": 4},
    "pairwise": {"multiclass": "one_vs_one"},
}


def keep(folder):
    folder.mkdir()
    for name, model in _trained():
        path = folder / f"{name}.textcat"
        model.save(path)
        write_json(path.with_suffix(".json"), answers(textcat.load(path), corpus.QUESTIONS))


def answers(model, questions):
    """As JSON, under the name of whatever gave each."""
    found = {name: getattr(model, name) for name in ("labels", "multi_label", "options")}
    found |= {"warnings": model.warnings, "diagnostics": model.diagnostics}
    found |= {"questions": questions, "predict": model.predict(questions)}
    found["top_terms"] = dict(model.top_terms(model.labels[0], 5))
    for number, prediction in enumerate(model.classify_many(questions, explain=True)):
        found[f"classify {number}"] = comparable(prediction.to_dict())
    if getattr(model, "fields", None):
        rows = [{"channel": "Web", "amount": "1.234,50", "note": "w1 w3"}] * len(questions)
        for number, each in enumerate(model.classify_many(questions, fields=rows, explain=True)):
            found[f"with fields {number}"] = comparable(each.to_dict())
    found["report"] = model.report and comparable(model.report.to_dict())
    if model.report:
        strict = model.with_options(min_confidence=0, target_precision=0.85).report
        found["with_options"] = {"coverage": strict.coverage, "precision": strict.precision}
    return found


def comparable(value, name=""):
    """Without wording, which may improve, or the order of what can tie, which rounding decides."""
    if isinstance(value, dict):
        return {key: comparable(item, key) for key, item in value.items() if key != "note"}
    if isinstance(value, list):
        items = [comparable(item) for item in value]
        if name in ("terms", "neighbors", "ranking"):
            items.sort(key=lambda item: [str(item.get(k)) for k in ("start", "end", "id", "label")])
        return items
    return value


def _trained():
    def train(rows, **options):
        return textcat.train(rows, **_WORDS | options)

    tickets, tagged = corpus.tickets(), corpus.tagged()
    for name, options in _OF_TICKETS.items():
        yield name, train(tickets, **options)
    yield "linear-described", train(None, descriptions={*tickets.labels}, unlabelled=tickets)
    yield "linear-validated", train(tickets, validation=corpus.tickets(start=12, count=8))
    thrice = textcat.Corpus(
        [*tickets.texts[1:], "my account pasword"] * 3, [*tickets.labels[1:], tickets.labels[0]] * 3
    )
    torn = ["billing", "shipping", "billing"] * 6
    yield (
        "linear-recurring",
        train(
            replace(
                thrice,
                texts=thrice.texts + ["my account pasword 1"] * 18,
                labels=thrice.labels + torn,
            )
        ),
    )
    yield from _with_fields_and_paths(tickets, train)
    yield "linear-later-rows", train(thrice, times=[row * 7 % 108 for row in range(108)])
    yield "linear-other-groups", train(tickets, groups=[row % 6 for row in range(36)])
    yield "linear-multi-label-costs", train(tagged, costs={"billing": 5})
    yield "linear-integer-labels", train(corpus.numbered())
    yield "linear-many-labels", train(corpus.one_label_each(), calibrate=False, max_terms=30)
    halves = textcat.Corpus(corpus.one_label_each().texts, [row // 2 for row in range(301)])
    yield "label-tree", train(halves, method="label_tree", max_terms=30, max_size="60kB")
    yield "linear-multi-label", train(tagged, max_labels=2)
    yield "linear-multi-label-uncalibrated", train(tagged, calibrate=False)
    yield "neighbors-multi-label", train(tagged, method="knn", k=5)
    # Otherwise only a model of 20 million weights takes this form.
    with mock.patch("textcat.learners.naive_bayes._DENSE_WEIGHTS", 0):
        yield "offset", train(tickets, method="naive_bayes")


def _with_fields_and_paths(tickets, train):
    rows = range(len(tickets))
    fields = {
        "channel": [["web", "mail", "phone"][row // 12] for row in rows],
        "amount": [f"{row * 100},50" for row in rows],
        "note": [f"of{'abc'[row // 12]} w{row % 7} x{row}" for row in rows],
    }
    yield "linear-fields", train(tickets, fields=fields, field_weight=0.5)
    yield "neighbors-fields", train(tickets, fields=fields, field_weight=0.5, method="knn", k=5)
    paths = {"billing": "orders/billing", "shipping": "orders/shipping"}
    yield "linear-taxonomy", train(tickets, label_map=paths, hierarchy="/", min_confidence=0.8)
