"""What the kept models learn from, and are asked."""

import textcat
from tests.promises.releases import ROOT

SAMPLE = ROOT / "corpora" / "support.csv"

_PHRASES = {
    "account_access": [
        "Paßwort ungültig",
        "пароль",
        "密码错误",
        "كلمة المرور",
        "पासवर्ड 🔑",
        "C++ İD",
    ],
    "billing": ["reçu payé 5€", "счёт", "請求書です", "فاتورة", "τιμολόγιο 💳", "청구서"],
    "shipping": ["envío dañado", "посылка", "包裹", "חבילה", "พัสดุ 📦", "kiện hàng"],
}

QUESTIONS = [
    "Why was my card charged twice? I need the invoice, the invoice!",
    "I can't log in to my acount with the new pasword",
    "Where is my package",
    "PASSWORT UNGU\u0308LTIG, c++ id",
    "Где моя посылка? Пароль не нужен",
    "この請求書ですが、包裹",
    "فاتورة، חבילה, ΤΙΜΟΛΌΓΙΟ 청구서",
    "पासवर्ड 🔑 พัสดุ",
    "ｍｙ ｏｒｄｅｒ de\u00adliv\u200dery envío",
    "<p>My <b>par</b>cel &amp; env&iacute;o</p><style>invoice</style> İADE ışık",
    "From: a@example.org\nSubject: =?utf-8?q?re=C3=A7u?=\nMIME-Version: 1.0\n"
    "Content-Transfer-Encoding: base64\n\nY2hhcmdlZCB0d2ljZQo+IG15IHBhc3N3b3Jk",
    "my account pasword 17",
    "qwrt passxkq zzvbn",
    "zzzqqq ???",
    "",
]


def tickets(start=0, count=12):
    """Some of the sample for three labels, with words in other scripts added."""
    sample, texts, labels = textcat.read(SAMPLE), [], []
    for label, phrases in _PHRASES.items():
        own = [text for text, its in zip(sample.texts, sample.labels, strict=True) if its == label]
        texts += [f"{own[row]} {phrases[row % 6]}" for row in range(start, start + count)]
        labels += [label] * count
    return textcat.Corpus(texts, labels, ids=[f"T-{start}-{row}" for row in range(len(texts))])


def tagged():
    """Every other text is joined to one of the next label."""
    single = tickets()
    groups = [[row, row - 12][: 1 + row % 2] for row in range(len(single))]
    return textcat.Corpus(
        [" ".join(single.texts[row] for row in group) for group in groups],
        [[single.labels[row] for row in group] for group in groups],
    )


def numbered():
    single = tickets()
    numbers = dict(zip(_PHRASES, (10, -1, 2), strict=True))
    return textcat.Corpus(single.texts, [numbers[label] for label in single.labels])


def one_label_each():
    """Too many labels for the distances between them to be stored."""
    return textcat.Corpus(textcat.read(SAMPLE).texts[:301], list(range(301)))
