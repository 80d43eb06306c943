"""Turn HTML into the text that a browser would show, and leave `a < b` and `List<String>` alone.

A browser takes every `<word>` for a tag. Tickets are full of others, so the tags are picked out
here, and the parser gets the rest escaped.
"""

import re
from collections.abc import Iterator

_REFERENCE = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_TAG = re.compile(
    r"<(?P<end>/?)(?P<name>[A-Za-z][\w:-]*+)(?P<rest>/?|\s[^<>]*+)>|<!--|<![A-Za-z\[]|<\?xml"
)
_END_TAG = re.compile(r"</([A-Za-z][\w:-]*+)\s*+>")
_ATTRIBUTE = re.compile(r"\s+[\w:-]+=")
_NEVER_CLOSED = frozenset(["br", "hr", "p", "li", "img", "wbr", "html", "body", "td", "tr"])
_WITHIN_A_LINE = frozenset(
    "a abbr b big cite code em font i mark s small span strike strong sub sup tt u wbr".split()  # noqa: SIM905
)
_HIDDEN = ["script", "style", "template"]
_NOT_SHOWN = '[hidden], [style*="display:none" i], [style*="display: none" i]'
# Left open, as by someone who only mentions one, these would swallow the rest of the text.
_SWALLOWING = frozenset([*_HIDDEN, "textarea", "title", "iframe", "noscript"])
_ONE_LETTER = frozenset("abipqsu")
# The parser's time grows with the square of the depth, which unclosed tags add to.
_TAGS_AT_ONCE = 2000


def decode_references(text: str) -> str:
    """Return the text with `&eacute;` and `&#233;` as é. Without a semicolon, `&copy` is text."""
    return _REFERENCE.sub(_character, text) if "&" in text else text


def has_markup(text: str) -> bool:
    """Whether the text has an HTML tag, even one that is itself escaped, as in `&lt;br&gt;`."""
    return any(_tags(decode_references(text)))


def visible_text(text: str) -> str:
    """Return the text without tags, comments, scripts and styles, and with references decoded."""
    if not any(_tags(text)):
        text = decode_references(text)
        if not any(_tags(text)):
            return text
    from selectolax.lexbor import LexborHTMLParser

    shown = []
    for piece in _pieces(text):
        page = LexborHTMLParser(piece.encode("utf-8", "replace"))
        page.strip_tags(_HIDDEN)
        for node in reversed(page.css(_NOT_SHOWN)):  # inner ones first
            if node.tag not in ("html", "body"):
                node.decompose()
        shown.append(page.root.text() if page.root else "")
    lines = (" ".join(line.split()) for line in "".join(shown).splitlines())
    return decode_references("\n".join(filter(None, lines)))


def _character(reference: re.Match[str]) -> str:
    import html.entities

    # For `&notes;`, unescape would find `&not` in it.
    is_known = reference[0][1] == "#" or reference[0][1:] in html.entities.html5
    return html.unescape(reference[0]) if is_known else reference[0]


def _tags(text: str) -> Iterator[re.Match[str]]:
    """Yield what has the form of a tag and is also closed, has attributes, or needs neither."""
    if "<" not in text:
        return
    closed = _NEVER_CLOSED.union(name.lower() for name in _END_TAG.findall(text))
    last_comment = text.rfind("-->")
    for tag in _TAG.finditer(text):
        name, rest = (tag["name"] or "").lower(), tag["rest"] or ""
        if tag[0] == "<!--" and tag.start() > last_comment:
            continue
        if name not in closed and (name in _SWALLOWING or _is_variable(name)):
            continue
        is_comparison = len(name) == 1 and rest.strip()  # as in `a<b and c>d`
        is_certain = not name or _ATTRIBUTE.match(rest) or rest.strip() == "/"
        if is_certain or (name in closed and not is_comparison):
            yield tag


def _is_variable(name: str) -> bool:
    return len(name) == 1 and name not in _ONE_LETTER


def _pieces(text: str) -> Iterator[str]:
    """Yield the text as HTML in which only the real tags are markup, and blocks start a line."""
    parts, position = [], 0
    for tag in _tags(text):
        parts.append(text[position : tag.start()].replace("<", "&lt;"))
        position = tag.end()
        name = (tag["name"] or "").lower()
        if len(parts) >= 2 * _TAGS_AT_ONCE and name not in _HIDDEN:
            yield "".join(parts)
            parts.clear()
        parts.append(f"\n{tag[0]}" if name and name not in _WITHIN_A_LINE else tag[0])
    yield "".join(parts) + text[position:].replace("<", "&lt;")
