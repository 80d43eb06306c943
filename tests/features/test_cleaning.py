import base64
import pickle
import quopri
from email.message import EmailMessage

import pytest

import textcat
from tests.readers.exports import mail, tickets
from textcat.hosting import compare_held_out

TICKETS = list(tickets())
LABELS = [ticket.label for ticket in TICKETS]
MIME = "From: a@example.com\nMIME-Version: 1.0\n"


@pytest.fixture(scope="module")
def of_pages():
    return textcat.train([f'<div class="x"><p>{t.body}</p></div>' for t in TICKETS], LABELS)


@pytest.fixture(scope="module")
def of_mails():
    return textcat.train([*map(mail, TICKETS)], LABELS)


def seen(model, text):
    """The text that the model reads."""
    cleaned = model.classify(text, explain=True).explanation.text
    return text if cleaned is None else cleaned


def test_training_notices_what_its_texts_are(model, of_pages, of_mails):
    modes = [each.options["clean"] for each in (model, of_pages, of_mails)]
    assert modes == ["none", "html", "email"]
    assert "div" not in str(of_pages.top_terms("billing", 1000))
    assert of_mails.classify("my parcel is late").label == "shipping"


def test_cleaning_can_be_declined_or_asked_for(support):
    texts = [f"<p>{ticket.body}</p>" for ticket in TICKETS]
    assert seen(textcat.train(texts, LABELS, clean="none"), "<p>late</p>") == "<p>late</p>"
    assert seen(textcat.train(support, clean="html"), "<p>late</p>") == "late"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("<p>one</p><p>two<br>th<b>re</b>e</p>", "one\ntwo\nthree"),
        ("<table><tr><td>one<td>two</table>", "one\ntwo"),
        ("<!DOCTYPE html><style>p {color: red}</style><!-- note --><script>f()</script>hi", "hi"),
        ('<a href="https://example.com/?a=1&copy=2">caf&eacute;</a>&nbsp;&#233;', "café é"),
        ("&lt;p&gt;escaped &amp;amp; whole&lt;/p&gt;", "escaped & whole"),
        (
            "<p>a < b and List<String> or Map<Object, Title></p>",
            "a < b and List<String> or Map<Object, Title>",
        ),
        ('<div style="display: none"><p hidden>offer</p></div><p>late</p>', "late"),
        ("<b>if</b> a<b and c>d", "if a<b and c>d"),
        ("<p>write to <jo@example.com></p><o:p></o:p>", "write to <jo@example.com>"),
    ],
)
def test_html_is_read_as_a_browser_shows_it(of_pages, text, shown):
    assert seen(of_pages, text) == shown


@pytest.mark.parametrize(
    "text",
    [
        *("a < b > c", "List<String>  x", "R&D; AT&T &copy=1 &notes;", "<select> fails", "<3"),
        *("Error in <script src=x.js> help", "see <!-- and more", "if x<y z=3 and w>2 ok"),
        *("Hi,\nThank you,\nI paid twice\nrefund it", "The error is:\n> declined\nhelp"),
    ],
)
def test_plain_text_is_left_alone(of_pages, of_mails, text):
    assert seen(of_pages, text) == seen(of_mails, text) == text


def multipart():
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.com", "Grüße"
    message.set_content("This message needs a program that shows HTML.")
    message.add_alternative("<p>spätes <i>Paket</i></p>", subtype="html")
    message.add_attachment("a secret log", filename="log.txt")
    message.add_attachment(b"\x89PNG", maintype="image", subtype="png")
    return message.as_string()


def encoded(charset, encoding, body):
    return (
        f"{MIME}Subject: =?iso-8859-1?q?Gr=FC=DFe?=\nContent-Type: text/plain; charset={charset}\n"
        f"Content-Transfer-Encoding: {encoding}\n\n{body}"
    )


@pytest.mark.parametrize(
    "text",
    [
        multipart(),
        multipart().replace("\n", "\r\n"),
        encoded("latin1", "quoted-printable", quopri.encodestring(b"sp\xe4tes Paket").decode()),
        encoded("utf-16", "base64", base64.b64encode("spätes Paket".encode("utf-16")).decode()),
        encoded("latin1", "8bit", "spätes Paket"),
        encoded("no-such-charset", "8bit", "spätes Paket"),
    ],
    ids=["multipart", "CRLF", "quoted-printable", "base64", "decoded already", "unknown charset"],
)
def test_an_email_is_its_subject_and_its_body(of_mails, text):
    assert seen(of_mails, text) == "Grüße\nspätes Paket"


@pytest.mark.parametrize(
    ("rest", "kept"),
    [
        ("\n\nOn Mon, 4 Mar 2024, Jo <jo@example.com> wrote:\n> your invoice\n> is here", ""),
        ("\n\nJo schrieb:\n> which one?\n\nthe blue one", "\nthe blue one"),
        ("\n\nFrom: Jo\nSent: Monday\nTo: Bo\nSubject: invoice\n\nyour invoice is here", ""),
        ("\n\nBest regards\nJo Lee\nAccounts", ""),
        ("\n-- \nJo Lee", ""),
        ("\nThanks, but the courier never came to my door.", None),
        ("\n--- Forwarded message ---\nFrom: Jo\nDate: Monday\nTo: Bo\n\nwhere is it", None),
        ("\n- the box\n- the lid", None),
    ],
)
def test_quoted_replies_and_signatures_go(of_mails, rest, kept):
    expected = "parcel is late" + (rest if kept is None else kept)
    assert seen(of_mails, f"{MIME}\nparcel is late{rest}") == expected


def test_quotes_stay_where_they_help():
    texts = [f"{MIME}\nplease see {t.number // 3}\n\n> {t.body}" for t in TICKETS]
    assert textcat.train(texts, LABELS).report.accuracy > 0.9


def test_plain_headers_stay_unless_one_gives_the_label_away():
    def trained(folder):
        headers = (f"From: {t.person}\nX-Folder: {folder(t)}\nSubject: hi\n" for t in TICKETS)
        return textcat.train(
            [f"{h}\n{t.body}" for h, t in zip(headers, TICKETS, strict=True)], LABELS
        )

    assert trained(lambda ticket: ticket.level).options["clean"] == "none"
    leaky = trained(lambda ticket: ticket.label)
    assert leaky.classify("From: Jo\nX-Folder: login\nSubject: hi\n\nparcel").label == "shipping"


def test_an_explanation_points_at_the_right_words(of_pages):
    explanation = of_pages.classify("<p>my <b>parcel</b> is late</p>", explain=True).explanation
    assert "parcel" in [term.text for term in explanation.terms]
    assert all(explanation.text[term.start : term.end] == term.text for term in explanation.terms)
    assert of_pages.classify("my parcel", explain=True).explanation.text is None


def test_every_way_to_ask_cleans_alike_and_so_does_a_copy(of_mails):
    raw, plain = [*map(mail, TICKETS[:4])], [f"{t.title}\n{t.body} – merci" for t in TICKETS[:4]]
    for model in of_mails, pickle.loads(pickle.dumps(of_mails)):
        assert (model.predict_proba(raw) == of_mails.predict_proba(plain)).all()
        assert model.classify_many(raw) == [*map(model.classify, plain)]
        assert model.predict(raw) == LABELS[:4]
        assert textcat.evaluate(model, raw, LABELS[:4]).accuracy == 1
    checked = textcat.train([*map(mail, TICKETS[4:])], LABELS[4:], validation=(raw, LABELS[:4]))
    assert checked.report.unknown_words < 0.3


def test_versions_that_clean_differently_are_compared_on_the_same_rows(of_mails):
    uncleaned = textcat.train([*map(mail, TICKETS)], LABELS, clean="none")
    [comparison] = compare_held_out(uncleaned, of_mails, textcat.Corpus([], []))
    assert comparison.rows == len(TICKETS)


def test_a_vectorizer_cleans_too():
    assert textcat.Vectorizer(ngrams=1, subwords=False).fit(["<p>late</p>"]).terms == ["late"]


def test_references_are_letters_even_to_a_model_of_plain_text():
    model = textcat.train(["été chaud", "hiver froid"], ["summer", "winter"])
    assert model.classify("&eacute;t&eacute;") == model.classify("été")


@pytest.mark.parametrize("options", [{}, {"stem": "turkish"}, {"stop_words": "turkish"}])
@pytest.mark.parametrize(("lower", "upper"), [("ışık", "IŞIK"), ("isim", "İSİM"), ("isim", "ISIM")])
def test_turkish_matches_across_letter_case(options, lower, upper):
    model = textcat.train(["ışık kırık", "isim yanlis"], ["lamp", "name"], **options)
    assert model.classify(upper) == model.classify(lower)
    assert model.classify(upper).label == ("lamp" if lower == "ışık" else "name")


@pytest.mark.parametrize(
    "text",
    [
        "<div>" * 40_000,
        "<a " * 60_000,
        "\n" * 200_000,
        "On a " * 40_000,
        "a:\n" * 60_000,
        MIME + "Content-Type: message/rfc822\n\n" * 3000,
        MIME + "Subject: " + "=?utf-8?q?" * 20_000 + "\n\n\ud800",
    ],
    ids=lambda text: repr(text[-12:]),
)
def test_odd_texts_are_answered(of_mails, text):
    assert of_mails.classify(f"{text}\nparcel is late").ranking
