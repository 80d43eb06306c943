"""What a column's name says about it, whatever its letter case or spacing."""

import re
import unicodedata
from enum import IntEnum


class Match(IntEnum):
    """How surely a name marks a column for a role."""

    NONE = 0
    WEAK = 1
    USUAL = 2
    EXACT = 3


def _names(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


_TEXTS = _names(
    "text texts body content contents message description document sentence utterance query "
    "question review comment comments tweet post story article abstract narrative complaint "
    "feedback sms texte texto testo tekst nachricht beschreibung inhalt mensaje текст 文本 内容"
)
_TITLES = _names("subject title headline summary betreff titel titre sujet asunto título 标题")
_LABEL_LISTS = _names("labels categories classes intents tags topics cats subjects")
_LABELS = _LABEL_LISTS | _names(
    "label category class classification intent tag topic sentiment target "
    "kategorie klasse catégorie categorie categoría categoria etiqueta категория 类别 标签"
)
_WEAK_LABELS = _names("type section department queue team group emotion genre polarity y")
_IDS = _names("id uid uuid guid")
_RECORDS = _TEXTS | _names("ticket case issue doc row record item example sample")
_BOOKKEEPING = _IDS | _names(
    "key no nr number index idx row date time timestamp datetime created updated at "
    "year month day split fold datum fecha by"
)
_AFTERTHOUGHTS = _names(
    "comment comments note notes resolution solution answer response reply kommentar lösung "
    "antwort commentaire résolution réponse comentario resolución solución respuesta"
)
_NAMES = _TITLES | _names("name nom nombre nome naam название 名称 商品名")
_CREATION = _names(
    "created creation create createdate opened submitted submission received sent posted published "
    "reported recorded erstellt erstelldatum eingang eingangsdatum créé créée création creado "
    "creación criado criação creato aangemaakt создания создано 创建时间 作成日 作成日時"
)
_DATES = _names(
    "date datetime timestamp time datum zeitstempel buchungstag buchungsdatum fecha data tarih "
    "дата 日期 日付 日時"
)
_DATE_QUALIFIERS = _RECORDS | _names(
    "at on utc gmt local sys am le el em de la di op fields start transaction booking posting "
    "post publication pub order open response entry and"
)
_OWNERS = _names(
    "customer client user author account vendor supplier company organization organisation "
    "requester reporter sender from patient thread conversation session speaker seller merchant "
    "kunde cliente autor auteur"
)
_FORMATS = _names("html plain raw markdown")
_WRAPPERS = _names("name value uri")


def words(name: str) -> list[str]:
    """The words of `Ticket ID`, `ticket_id` or `ticketId`, without a duplicate's ` (2)`."""
    name = re.sub(r" \(\d+\)$", "", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])", " ", name).casefold())


def name_key(name: str) -> str:
    """Equal for two spellings of one name."""
    return "".join(words(name)) or name.strip()


def as_text(name: str) -> Match:
    *stem, last = words(name) or [""]
    if stem and last in _FORMATS:  # as in `Body (HTML)`
        return min(Match.USUAL, _match(" ".join(stem), "text", _TEXTS))
    return _match(name, "text", _TEXTS)


def as_label(name: str) -> Match:
    if name_key(name) == "labels":
        return Match.EXACT
    if "predicted" in words(name):
        return Match.NONE
    if _last_word(name) in _WEAK_LABELS:
        return Match.WEAK
    return _match(name, "label", _LABELS)


def is_title(name: str) -> bool:
    *qualifiers, last = words(name) or [""]
    if qualifiers == ["short"]:
        return last in _TEXTS
    return last in _TITLES and _RECORDS.union(["email", "news"]).issuperset(qualifiers)


def is_name(name: str) -> bool:
    """Whether the column holds a name or a title, be it a product's or a customer's."""
    return _last_word(name) in _NAMES


def is_afterthought(name: str) -> bool:
    """Whether the column holds comments or replies, in a table that has something to reply to."""
    return not _AFTERTHOUGHTS.isdisjoint(words(name))


def is_placeholder(name: str) -> bool:
    """Whether a name is like `column 2`: a position, which shifts once labels are left out."""
    return name.removeprefix("column ").isdigit()


def heading(path: str) -> str:
    """Return the last key of a dotted path that says more than `name` or `value` does."""
    *outer, last = path.split(".")
    return outer[-1] if outer and last in _WRAPPERS and as_label(outer[-1]) else last


def is_label_list(name: str) -> bool:
    return _last_word(name) in _LABEL_LISTS


def as_time(name: str) -> Match:
    """How surely the column says when its row came about, rather than when it was due or closed."""
    own = set(words(name)) - _DATE_QUALIFIERS
    if own & _CREATION and own <= _CREATION | _DATES:
        return Match.EXACT
    return Match.USUAL if own and own <= _DATES else Match.NONE


def is_owner(name: str) -> bool:
    """Whether the column says whose a row is, as `customer_id` and `Vendor name` do."""
    own = set(words(name)) - {"id", "name", "email", "number", "no", "key"}
    return bool(own) and own <= _OWNERS


def is_row_id(name: str) -> bool:
    """True of `id` and `ticket_id`, but not of `customer_id`, which names something else."""
    key = name_key(name)
    return key in _IDS or (key.endswith("id") and key.removesuffix("id") in _RECORDS)


def is_counter(name: str) -> bool:
    """Whether the column numbers rows or parts of the data, even if only with 0 and 1."""
    return is_row_id(name) or not {"id", "index", "fold", "split"}.isdisjoint(words(name))


def is_bookkeeping(name: str) -> bool:
    """Whether the column holds ids, counters or dates."""
    return is_row_id(name) or _last_word(name) in _BOOKKEEPING or "date" in words(name)


def _match(name: str, exact: str, usual: frozenset[str]) -> Match:
    if name_key(name) == exact:
        return Match.EXACT
    if name_key(name) in usual:
        return Match.USUAL
    return Match.WEAK if _last_word(name) in usual else Match.NONE


def _last_word(name: str) -> str:
    return "".join(words(name)[-1:])
