"""The manual's pages, and the examples in them.

A comment on the line above a block, which a reader does not see, says how it is tested:

    <!-- not run: it needs Docker -->
    <!-- needs: server, kserve -->      each is a function in needs.py

A page's blocks with the same language and needs make one example, and run in order.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]

RUN = {"python", "sh"}
ONLY_SHOWN = {"ini", "js", "json", "promql", "text", "toml", "yaml"}

# What would install something, or reach past the example's own folder and servers.
_OUTSIDE = re.compile(
    r"(?:^|[;&|(]|-m) *(?:\w+=\S* +)*(?:docker|git|hf|kubectl|make|pip|pipx|sudo|uv|wget) "
    r"|-m benchmarks|--install-completion|\s(?:~|/etc|/usr|/var)/"
    r"|\w://(?!localhost:|127\.0\.0\.1:)|(?:localhost|127\.0\.0\.1):(?!(?:0|8000|8786|8787)\b)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    code: str
    comment: str

    @property
    def runs(self):
        return self.language in RUN and not self._note("not run")

    @property
    def needs(self):
        return tuple(re.findall(r"\w+", self._note("needs")))

    def _note(self, name):
        found = re.fullmatch(rf"<!-- {name}: (.+) -->", self.comment.strip())
        return found[1] if found else ""


@dataclass(frozen=True)
class Example:
    page: "Page"
    needs: tuple[str, ...]
    blocks: list[Block]

    def __str__(self):
        return "+".join([str(self.page), *self.needs])

    def sources(self, ports):
        """Each block's code, on loopback, with `ports` mapping the manual's to free ones."""
        for block in self.blocks:
            outside = _OUTSIDE.search(block.code)
            assert not outside, (
                f"{self.page}:{block.line} has {outside[0]!r}. "
                "Put <!-- not run: REASON --> above the block."
            )
        return [_on_loopback(block.code, ports) for block in self.blocks]


def _on_loopback(code, ports):
    code = re.sub(r"\blocalhost\b|\b0\.0\.0\.0\b", "127.0.0.1", code)
    return re.sub(r"(?:(?<=\.1:)|(?<=--port ))\d{4}\b", lambda m: str(ports[int(m[0])]), code)


class Page:
    def __init__(self, path):
        self.path = path

    def __str__(self):
        return self.path.relative_to(ROOT).as_posix()

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text("utf-8"))

    def blocks(self):
        for before, token in zip([None, *self._tokens], self._tokens, strict=False):
            if token.type == "fence":
                comment = before.content if before and before.type == "html_block" else ""
                yield Block(token.map[0] + 1, token.info, token.content, comment)

    def examples(self, language):
        blocks = [block for block in self.blocks() if block.runs and block.language == language]
        for needs in dict.fromkeys(block.needs for block in blocks):
            yield Example(self, needs, [block for block in blocks if block.needs == needs])

    def links(self):
        for token in self._tokens:
            for child in token.children or []:
                if target := child.attrs.get("href") or child.attrs.get("src"):
                    yield target

    def anchors(self):
        """As GitHub makes them from the headings."""
        return {
            re.sub(r"[^\w -]", "", title.content.lower()).replace(" ", "-")
            for opening, title in zip(self._tokens, self._tokens[1:], strict=False)
            if opening.type == "heading_open"
        }


PAGES = [
    Page(path)
    for pattern in ("*.md", "docs/**/*.md", "[!.]*/README.md")
    for path in sorted(ROOT.glob(pattern))
]


def examples(language):
    return [example for page in PAGES for example in page.examples(language)]
