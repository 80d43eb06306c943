"""Made-up files in the shapes that real products export, each with the right way to read it."""

import csv
import io
import json
import random
from dataclasses import dataclass
from email.message import EmailMessage
from typing import NamedTuple

from tests.readers.savers import workbook, zipped

PHRASES = {
    "en": {
        "billing": "invoice charged twice|refund for the wrong invoice|card payment was declined|"
        "the monthly payment is too high|need an invoice for my payment|refund the double charge",
        "shipping": "parcel is late|courier lost my parcel|parcel tracking shows nothing|"
        "delivery went to a neighbour|courier crushed the box|when is the delivery due",
        "login": "forgot my password|cannot sign in to the account|password link has expired|"
        "no code to sign in with|account is locked|the password is rejected",
    },
    "de": {
        "Buchhaltung": "Rechnung doppelt abgebucht|falscher Betrag auf der Rechnung|Zahlung ging "
        "zurück|Betrag zu hoch|Rechnung für die Zahlung fehlt|Gutschrift über den Betrag",
        "Versand": "Paket ist verspätet|Paket ging verloren|Lieferung beschädigt|Lieferung beim "
        "Nachbarn|Paket ohne Sendungsnummer|wann kommt die Lieferung",
        "Zugang": "Passwort vergessen|Konto ist gesperrt|Anmeldung schlägt fehl|Passwort läuft ab|"
        "kein Code zur Anmeldung|Konto lässt sich nicht öffnen",
    },
    "fr": {
        "Comptabilité": "facture payée deux fois|montant erroné sur la facture|paiement refusé|"
        "montant trop élevé|reçu du paiement|remboursement de la facture",
        "Transport": "colis en retard|colis perdu|livraison abîmée|livraison chez le voisin|"
        "suivi du colis vide|date de livraison inconnue",
        "Accès": "mot de passe oublié|compte bloqué|connexion impossible|mot de passe expiré|"
        "code de connexion absent|compte introuvable",
    },
    "es": {
        "Cobros": "factura cobrada dos veces|importe erróneo en la factura|pago rechazado|"
        "importe muy alto|recibo del pago|devolución de la factura",
        "Envíos": "paquete con retraso|paquete perdido|entrega dañada|entrega al vecino|"
        "seguimiento del paquete vacío|fecha de entrega dudosa",
        "Acceso": "olvidé mi contraseña|cuenta bloqueada|no inicia la sesión|contraseña caducada|"
        "la sesión se cierra|cuenta sin código",
    },
    "ja": {
        "経理": "請求書が二重です|請求の金額が違う|"
        "支払いができない|金額が高すぎる|支払いの領収書|請求の返金",
        "物流": "荷物が届かない|荷物を紛失した|"
        "配達で破損した|配達が遅れている|荷物の追跡|配達の日時",
        "認証": "パスワードを忘れた|ログインできない|アカウントのロック|パスワードの期限|"
        "ログインのコード|アカウントがない",
    },
}
PEOPLE = [f"{a} {b}" for a in ("Ann", "Bo", "Cy", "Di", "Ed") for b in ("Lee", "Roy", "Ito", "Day")]
ROWS = 90


class Ticket(NamedTuple):
    number: int
    title: str
    body: str
    label: str
    person: str
    level: str
    moment: str

    @property
    def labels(self):
        """Every third ticket has a second label."""
        other = {"billing": "login", "shipping": "billing", "login": "shipping"}[self.label]
        return [self.label, other] if self.number % 9 < 3 else [self.label]


def tickets(language="en"):
    chance, topics = random.Random(0), list(PHRASES[language].items())
    for number in range(ROWS):
        label, phrases = topics[number % 3]
        title, *body = chance.sample(phrases.split("|"), 3)
        yield Ticket(
            number,
            f"{title} {100 + number}",
            f"{body[0]}, {body[1]} ({chance.randrange(10**6)})",
            label,
            chance.choice(PEOPLE),
            chance.choice(["low", "normal", "high"]),
            f"2024-03-{1 + number // 4:02} 1{number % 10}:30:00",
        )


def table(columns, language="en", delimiter=",", above=(), below=()):
    """CSV, from pairs of a heading and a format string or function of a ticket."""
    pairs = list(columns.items() if isinstance(columns, dict) else columns)
    rows = [
        [cell(t) if callable(cell) else cell.format(**t._asdict()) for _, cell in pairs]
        for t in tickets(language)
    ]
    text = io.StringIO()
    header = [heading for heading, _ in pairs]
    csv.writer(text, delimiter=delimiter).writerows([*above, header, *below, *rows])
    return text.getvalue()


def lines(record, language="en"):
    return "".join(f"{json.dumps(record(ticket))}\n" for ticket in tickets(language))


def mail(ticket, **headers):
    message = EmailMessage()
    for name, value in {"From": "a@example.com", "Subject": ticket.title, **headers}.items():
        message[name] = value
    message.set_content(f"{ticket.body} – merci", cte="base64")
    return message.as_string()


def mbox(some, **headers):
    start = "From a@example.com Fri Mar  1 10:30:00 2024\n"
    named = ({name: get(ticket) for name, get in headers.items()} for ticket in some)
    return "".join(f"{start}{mail(t, **own)}\n" for t, own in zip(some, named, strict=True))


def studio_task(ticket):
    def annotation(label, **more):
        result = {"from_name": "area", "type": "choices", "value": {"choices": [label]}}
        return {"result": [result], **more}

    return {
        "id": ticket.number,
        "annotations": [annotation(ticket.label), annotation("wrong", was_cancelled=True)],
        "predictions": [annotation("wrong")],
        "file_upload": "ab12-messages.csv",
        "data": {"text": ticket.body, "label": ticket.level},
        "total_annotations": 1,
    }


def rasa():
    blocks = dict.fromkeys(PHRASES["en"], "")
    for ticket in sorted(tickets(), key=lambda ticket: ticket.label):
        first, second, rest = ticket.body.split(" ", 2)
        blocks[ticket.label] += f'    - [{first}](thing) [{second}]{{"entity": "x"}} {rest}\n'
    intents = "".join(f"- intent: {label}\n  examples: |\n{blocks[label]}" for label in blocks)
    return f'version: "3.1"\nnlu:\n{intents}- synonym: bill\n  examples: |\n    - invoice\n'


@dataclass
class Export:
    content: str | bytes
    text: list[str]
    label: list[str]
    language: str = "en"
    multi_label: bool = False
    says: str = ""
    """Words that a warning must have."""
    rows: int = ROWS
    labels: list[str] | None = None
    """By default those of the language."""

    @property
    def data(self):
        return self.content.encode() if isinstance(self.content, str) else self.content


URI = "http://example.org/s/"
URIS = [URI + label for label in PHRASES["en"]]
QUESTIONS = ["Why did you give this score?", "What could we do better?"]

COLUMNS = {
    "a survey's question": Export(
        table(
            {
                "Survey question": lambda t: QUESTIONS[t.number % 2],
                "Survey answer": "{body}",
                "label": "{label}",
            }
        ),
        ["Survey answer"],
        ["label"],
        says="not from 'Survey question'",
    ),
    "a survey of many questions": Export(
        table(
            {
                "Question": lambda t: f"What do you think of step {t.number // 3 % 15}?",
                "Verbatim": "{body}",
                "Category": "{label}",
            }
        ),
        ["Verbatim"],
        ["Category"],
    ),
    "a short description": Export(
        table(
            {
                "Short description": "{title}",
                "Description": lambda t: f"see the screenshot {t.number}" * (t.number % 12 > 0),
                "Assignment group": "{label}",
            }
        ),
        ["Short description", "Description"],
        ["Assignment group"],
    ),
    "a product's name, and not a customer's": Export(
        table(
            {
                "Customer name": lambda t: f"{t.person} {t.number // 3}{t.level}",
                "Name": "{title}",
                "Description": "{body}",
                "Category": "{label}",
            }
        ),
        ["Name", "Description"],
        ["Category"],
    ),
    "Jira with comments": Export(
        table(
            [
                ("Summary", "{title}"),
                ("Issue key", "SUP-{number}"),
                ("Labels", "{label}"),
                ("Description", "{body}"),
                ("Comment", "01/Jan/24 9:00 AM;{person};moving {number} to {label}"),
                ("Comment", "02/Jan/24 9:00 AM;{person};{number} is closed"),
            ]
        ),
        ["Summary", "Description"],
        ["Labels"],
        says="written after",
    ),
    "an unnamed column that tells the outcome": Export(
        table({"Details": "{body}", "Wrap-up": "sent {number} on to {label}", "label": "{label}"}),
        ["Details"],
        ["label"],
        says="Left out 'Wrap-up'",
    ),
    "a review's title and comment": Export(
        table({"title": "{title}", "comment": "{body}", "topic": "{label}"}),
        ["title", "comment"],
        ["topic"],
    ),
    "mostly empty tags": Export(
        table(
            {
                "Product": "{label}",
                "Complaint narrative": "{body}",
                "Tags": lambda t: t.level * (t.number % 5 == 0),
            }
        ),
        ["Complaint narrative"],
        ["Product"],
        says="not 'Tags'",
    ),
    "labelling that is under way": Export(
        table(
            {
                "Message": "{body}",
                "Priority": "{level}",
                "Category": lambda t: t.label * (t.number < 30),
            }
        ),
        ["Message"],
        ["Category"],
        says="Only 33% of the rows",
        rows=30,
    ),
    "ticks beside a sentiment": Export(
        table(
            {
                "text": "{body}",
                "Comment sentiment": "{level}",
                **{name: lambda t, n=name: "1" * (n in t.labels) for name in PHRASES["en"]},
            }
        ),
        ["text"],
        list(PHRASES["en"]),
        multi_label=True,
        says="not 'Comment sentiment'",
    ),
    "who closed it": Export(
        table(
            {
                "number": "INC{number}",
                "short_description": "{title}",
                "assignment_group": "{label}",
                "closed_by": "{person}",
            }
        ),
        ["short_description"],
        ["assignment_group"],
    ),
    "Qualtrics": Export(
        table(
            {"ResponseId": "R_{number}q", "Q1": "{body}", "Q2": "{label}"},
            below=[
                ["Response ID", "What went wrong?", "Which area?"],
                [json.dumps({"ImportId": name}) for name in ("_recordId", "QID1_TEXT", "QID2")],
            ],
        ),
        ["Q1"],
        ["Q2"],
        says="Skipped 2 rows continuing the header",
    ),
    "a folder with indexes": Export(
        zipped(
            {f"{t.label}/{t.number}.txt": t.body for t in tickets()}
            | {f"{label}/index.csv": "file,label\n" for label in PHRASES["en"]}
        ),
        ["text"],
        ["label"],
        says="'billing/index.csv'",
    ),
}


def several(spell, **more):
    content = table({"id": "{number}", "text": "{body}", "area": lambda t: spell(t.labels)})
    return Export(content, ["text"], ["area"], multi_label=True, **more)


LABELS = {
    "doccano's hashes": several("#".join),
    "plus signs": several(" + ".join),
    "Label Studio's choices": several(lambda ls: json.dumps({"choices": ls}) if ls[1:] else ls[0]),
    "Python's records": several(lambda ls: str([{"id": 7, "name": label} for label in ls])),
    "scores in a cell": several(lambda ls: json.dumps({n: 0.9 * (n in ls) for n in PHRASES["en"]})),
    "Annif's URIs": Export(
        "".join(f"{t.body}\t{' '.join(f'<{URI}{x}>' for x in t.labels)}\n" for t in tickets()),
        ["column 1"],
        ["column 2"],
        multi_label=True,
        labels=URIS,
    ),
    "bare URIs": several(lambda ls: " ".join(URI + label for label in ls), labels=URIS),
    "a row for each label": Export(
        "id,text,label\n"
        + "".join(f'{t.number},"{t.body}",{label}\n' for t in tickets() for label in t.labels),
        ["text"],
        ["label"],
        multi_label=True,
        says="as one text with several labels",
    ),
    "two Unicode forms": Export(
        table({"text": "{body}", "label": "{label}"}, "fr").replace("Accès", "Acce\u0300s", 9),
        ["text"],
        ["label"],
        "fr",
        says="Unicode form",
    ),
}

TOOLS = {
    "Label Studio": Export(json.dumps([*map(studio_task, tickets())]), ["data.text"], ["area"]),
    "doccano": Export(
        lines(lambda t: {"id": t.number, "text": t.body, "label": [t.label], "Comments": []})
        + '{"id": 999, "text": "not annotated yet", "label": [], "Comments": []}',
        ["text"],
        ["label"],
        says="no label",
    ),
    "spaCy": Export(
        lines(lambda t: {"text": t.body, "cats": {n: float(n == t.label) for n in PHRASES["en"]}}),
        ["text"],
        ["cats"],
    ),
    "spaCy 2": Export(
        json.dumps(
            [
                {
                    "id": t.number,
                    "paragraphs": [
                        {
                            "raw": t.body,
                            "cats": [{"label": n, "value": n == t.label} for n in PHRASES["en"]],
                        }
                    ],
                }
                for t in tickets()
            ]
        ),
        ["text"],
        ["cats"],
    ),
    "Prodigy's rejections": Export(
        lines(lambda t: {"text": t.body, "label": t.label, "answer": "accept"})
        + '{"text": "parcel is late", "label": "login", "answer": "reject"}\n' * 12,
        ["text"],
        ["label"],
        says="Skipped 12 rows whose label was rejected",
    ),
    "Prodigy with one label": Export(
        lines(
            lambda t: {
                "text": t.body,
                "label": "login",
                "answer": "accept" if t.label == "login" else "reject",
            }
        ),
        ["text"],
        ["label"],
        labels=["login", "not login"],
    ),
    "Prodigy's choices": Export(
        lines(
            lambda t: {
                "text": t.body,
                "options": [{"id": name, "text": name} for name in PHRASES["en"]],
                "accept": t.labels,
                "answer": "accept",
            }
        ),
        ["text"],
        ["label"],
        multi_label=True,
    ),
    "Rasa": Export(rasa(), ["text"], ["intent"]),
    "Annif's folder": Export(
        zipped(
            {f"{t.number}.txt": t.body for t in tickets()}
            | {f"{t.number}.tsv": "".join(f"<{URI}{x}>\tx\n" for x in t.labels) for t in tickets()}
        ),
        ["text"],
        ["label"],
        multi_label=True,
        labels=URIS,
    ),
    "folders of e-mails": Export(
        zipped({f"{t.label}/{t.number}.eml": mail(t) for t in tickets()}), ["text"], ["label"]
    ),
    "a mailbox for each label": Export(
        zipped({f"{n}.mbox": mbox([t for t in tickets() if t.label == n]) for n in PHRASES["en"]}),
        ["text"],
        ["label"],
    ),
    "Gmail's mailbox": Export(
        mbox(list(tickets()), **{"X-Gmail-Labels": lambda t: ",".join(t.labels)}),
        ["text"],
        ["labels"],
        multi_label=True,
    ),
}


def jira_issue(t):
    kind = {"name": t.level, "description": f"An issue of {t.level} importance."}
    comments = [{"body": f"moved {t.number} to {t.label}", "author": {"displayName": t.person}}]
    fields = {"summary": t.title, "description": t.body, "issuetype": kind, "created": t.moment}
    fields |= {"components": [{"id": "7", "name": t.label}], "comment": {"comments": comments}}
    return {"id": str(10_000 + t.number), "key": f"SUP-{t.number}", "fields": fields}


def shopify():
    text = table(
        {
            "Handle": lambda t: t.title.replace(" ", "-"),
            "Title": "{title}",
            "Body (HTML)": "<p>{body}</p>",
            "Vendor": "{person}",
            "Type": "{label}",
            "Tags": "",
            "Published": "TRUE",
            "Option1 Value": "{level}",
            "Variant Price": "1{number}.99",
            "Image Alt Text": lambda t: f"photo number {t.number}" * (t.number % 9 == 0),
        },
        "fr",
    )
    return text + "".join(f"variante-{number},,,,,,,low,9.99,\n" for number in range(2 * ROWS))


PRODUCTS = {
    "Zendesk's CSV": Export(
        table(
            {
                "Id": "{number}",
                "Requester": "{person}",
                "Subject": "{title}",
                "Group": "{label}",
                "Status": lambda t: ["Open", "Solved"][t.number % 2],
                "Priority": "{level}",
                "Created at": "{moment}",
            },
            "es",
        ),
        ["Subject"],
        ["Group"],
        "es",
        says="'Priority'",
    ),
    "Zendesk's API": Export(
        json.dumps(
            {
                "tickets": [
                    {
                        "id": t.number,
                        "via": {"channel": t.level, "source": {"from": {"name": t.person}}},
                        "subject": t.title,
                        "description": t.body,
                        "priority": t.level,
                        "tags": t.labels,
                    }
                    for t in tickets()
                ],
                "next_page": None,
            }
        ),
        ["subject", "description"],
        ["tags"],
        multi_label=True,
    ),
    "Jira in German": Export(
        table(
            [
                ("Zusammenfassung", "{title}"),
                ("Vorgangsschlüssel", "SUP-{number}"),
                ("Priorität", "{level}"),
                ("Bearbeiter", "{person}"),
                ("Komponente(n)", "{label}"),
                ("Beschreibung", "{body}"),
                ("Kommentar", "01.03.2024 09:00;{person};erledigt unter {number}"),
            ],
            "de",
            ";",
        ).encode("cp1252"),
        ["Zusammenfassung", "Beschreibung"],
        ["Komponente(n)"],
        "de",
    ),
    "Jira's API": Export(
        json.dumps({"total": ROWS, "issues": [*map(jira_issue, tickets())]}),
        ["fields.summary", "fields.description"],
        ["fields.components.name"],
    ),
    "ServiceNow's API": Export(
        json.dumps(
            {
                "result": [
                    {
                        "close_notes": f"resuelto por {t.label} en {t.number} minutos",
                        "description": t.body,
                        "impact": t.level,
                        "short_description": t.title,
                        "assignment_group": {"display_value": t.label, "link": "https://x.test/1"},
                    }
                    for t in tickets("es")
                ]
            }
        ),
        ["short_description", "description"],
        ["assignment_group.display_value"],
        "es",
    ),
    "Shopify": Export(shopify(), ["Title", "Body (HTML)"], ["Type"], "fr"),
    "a German bank": Export(
        table(
            {
                "Buchungstag": lambda t: f"{1 + t.number // 4:02}.03.24",
                "Buchungstext": lambda t: ["SEPA Lastschrift", "Online Überweisung"][t.number % 2],
                "Verwendungszweck": "{body}",
                "Betrag": "-{number},50",
                "Währung": "EUR",
                "Umsatzart": "{label}",
            },
            "de",
            ";",
            above=[["Kontoinhaber:", "A. Muster"], []],
        ),
        ["Verwendungszweck"],
        ["Umsatzart"],
        "de",
    ),
    "SurveyMonkey": Export(
        table(
            {
                "Respondent ID": "1140{number:03}",
                "Start Date": "{moment}",
                "¿Qué salió mal?": "{body}",
                "¿Qué área?": "{label}",
            },
            "es",
            below=[["", "", "Open-Ended Response", "Response"]],
        ),
        ["¿Qué salió mal?"],
        ["¿Qué área?"],
        "es",
        says="continuing the header",
    ),
    "Google Forms in Japanese": Export(
        workbook(
            {
                "フォームの回答 1": [
                    ["タイムスタンプ", "お名前", "お問い合わせの詳細", "満足度", "担当"],
                    *([t.moment, t.person, t.body, t.level, t.label] for t in tickets("ja")),
                ]
            }
        ),
        ["お問い合わせの詳細"],
        ["担当"],
        "ja",
    ),
    "Elasticsearch": Export(
        json.dumps(
            {
                "took": 3,
                "hits": {
                    "total": {"value": ROWS},
                    "hits": [
                        {"_id": f"a{t.number}", "_source": {"message": t.body, "topic": t.label}}
                        for t in tickets("ja")
                    ],
                },
            }
        ),
        ["_source.message"],
        ["_source.topic"],
        "ja",
    ),
    "GitHub's issues": Export(
        lines(
            lambda t: {
                "number": t.number,
                "title": t.title,
                "user": {"login": t.person, "type": "User"},
                "labels": [{"name": name, "description": f"About {name}"} for name in t.labels],
                "body": t.body,
            }
        ),
        ["title", "body"],
        ["labels.name"],
        multi_label=True,
    ),
}

EXPORTS = COLUMNS | LABELS | TOOLS | PRODUCTS

REFUSED = {
    "a 0/1 matrix": (
        lines(lambda t: {"text": t.body, "labels": [int(n == t.label) for n in PHRASES["en"]]}),
        "0/1 matrix",
    ),
    "a 0/1 matrix in cells": (
        table({"text": "{body}", "y": lambda t: f"[{t.number % 2}. {1 - t.number % 2}. 0.]"}),
        "0/1 matrix",
    ),
    "spans": (lines(lambda t: {"text": t.body, "label": [[0, 4, "THING"]]}), "no label of the"),
    "a toss-up": (
        table({"text": "{body}", "area": "{label}", "desk": lambda t: t.label[::-1]}),
        "'area' or 'desk'",
    ),
    "ARFF": ("% Weka\n@relation r\n@attribute t string\n@data\n'it\\'s late',a\n", "ARFF"),
    "SPSS": (b"$FL2@(#) IBM SPSS STATISTICS\0\0", "SPSS"),
    "broken YAML": ("nlu:\n- intent: a\n examples: [\n", "not valid YAML.*line 3"),
}
