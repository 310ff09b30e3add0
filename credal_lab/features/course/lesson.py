"""Reading one lesson: Markdown, with live pictures and questions. docs/courses.md gives the format."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from PIL import Image

from credal_lab.features.course.questions import ANSWER, KINDS, Question, QuestionError, read_question
from credal_lab.features.course.references import FOOTNOTE, References
from credal_lab.settings.values import Texts

PICTURE_PAGES = ("classify", "cluster", "labels", "images", "combine", "figures", "data")
STILL_FORMATS = (".png", ".jpg", ".jpeg", ".gif", ".webp")
# An address copied from the browser has these too, and they say nothing of the picture.
_NOT_OF_THE_PICTURE = ("step", "present")
_CODE_OR_COMMENT = re.compile(r"`[^`\n]+`|<!--(?P<note>.*?)(?P<end>-->|\Z)", re.DOTALL)


class Mistake(NamedTuple):
    file: str
    line: int
    message: str


@dataclass(frozen=True)
class Live:
    """controls: the keys of those to show beside the picture."""

    caption: str
    page: str
    link: Mapping[str, Texts]
    controls: Sequence[str]
    line: int


@dataclass(frozen=True)
class Still:
    caption: str
    path: Path


@dataclass(frozen=True)
class Lesson:
    """A block that is a string is Markdown. tokens: all the text's, each with its line, for checking."""

    key: str
    title: str
    blocks: Sequence[str | Live | Still | Question]
    tokens: Sequence[tuple[int, Token]]

    @property
    def pictures(self) -> list[Live]:
        return [block for block in self.blocks if isinstance(block, Live)]


def markdown() -> MarkdownIt:
    """HTML in a lesson is text."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    return (
        parser.use(dollarmath_plugin, double_inline=True, allow_labels=False)
        .use(front_matter_plugin)
        .use(footnote_plugin, inline=False, move_to_end=False)
    )


def is_inside(path: Path, folder: Path) -> bool:
    return path.resolve().is_relative_to(folder.resolve())


def _flattened(tokens: Sequence[Token], first_line: int = 1) -> Iterator[tuple[int, Token]]:
    line = first_line
    for token in tokens:
        line = first_line + token.map[0] if token.map else line
        for each in (token, *(token.children or ())):
            line += each.type in ("softbreak", "hardbreak")
            yield line, each


def _picture(image: Token, line: int, folder: Path) -> Live | Still:
    address = urlsplit(str(image.attrs["src"]))
    page = address.path.rstrip("/").rpartition("/")[2]
    if page in PICTURE_PAGES:
        query = parse_qs(address.query, keep_blank_values=True)
        link = {key: tuple(texts) for key, texts in query.items() if key not in _NOT_OF_THE_PICTURE}
        controls = re.findall(r"[^\s,]+", str(image.attrs.get("title", "")))
        return Live(image.content, page, link, list(dict.fromkeys(controls)), line)
    name = unquote(address.path)
    if address.scheme or address.netloc or not name.lower().endswith(STILL_FORMATS):
        raise ValueError(
            "An image must be a PNG, JPEG, GIF or WebP file in the course's folder, or a link to one of "
            f"/{', /'.join(PICTURE_PAGES)}."
        )
    if not (is_inside(folder / name, folder) and (folder / name).is_file()):
        raise ValueError(f"The course's folder has no file “{name}”. Put it there.")
    try:
        with Image.open(folder / name, formats=("PNG", "JPEG", "GIF", "WEBP")) as still:
            still.load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ValueError(f"The image “{name}” is damaged or too large. Save it again.") from error
    return Still(image.content, folder / name)


def _is_unclosed(fence: Token) -> bool:
    """Such a block runs on to the end of the file, or to the end of the next block."""
    assert fence.map
    has_a_last_line = fence.map[1] - fence.map[0] == len(fence.content.splitlines()) + 2
    return not has_a_last_line or bool(re.search(rf"(?m)^ {{0,3}}{fence.markup}\w", fence.content))


class _Reader:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.title = ""
        self.blocks: list[str | Live | Still | Question] = []
        self.mistakes: list[Mistake] = []
        self.tokens: list[tuple[int, Token]] = []
        self._taken = 0
        text = _CODE_OR_COMMENT.sub(self._without_a_comment, text)
        self.lines = text.split("\n")
        found: dict[str, Any] = {}
        self.parsed = markdown().parse(text, found)
        self.references = self._take_definitions(found.get("references", {}))

    def _without_a_comment(self, found: re.Match[str]) -> str:
        """A comment is the lecturer's own note. Its lines stay, so that the others keep their numbers."""
        if found["note"] is None:
            return found[0]
        if not found["end"] or "<!--" in found["note"]:
            line = found.string.count("\n", 0, found.start()) + 1
            self.complain(line, "This comment is never closed, and hides what follows. End it with -->.")
        return "\n" * found[0].count("\n")

    def _take_lines(self, start: int, end: int) -> str:
        taken = self.lines[start:end]
        self.lines[start:end] = [""] * len(taken)
        return "\n".join(line.strip() for line in taken)

    def _take_definitions(self, links: Mapping[str, Any]) -> References:
        notes = {
            token.meta["label"]: self._take_lines(*token.map).partition("]:")[2].strip()
            for token in self.parsed
            if token.type == "footnote_reference_open" and token.map
        }
        for link in links.values():
            self._take_lines(*link["map"])
        return References({label: link["href"] for label, link in links.items()}, notes)

    def complain(self, line: int, message: str) -> None:
        self.mistakes.append(Mistake(self.path.name, line, message))

    def cut(self, start: int, end: int) -> None:
        """Lines from `start` to `end` are not prose. Those before them are."""
        if prose := "\n".join(self.lines[self._taken : start]).strip():
            self.blocks.append(self.references.spelt_out(prose))
        self._taken = end

    def question(self, fence: Token, line: int) -> None:
        try:
            question = read_question(fence.info.strip().lower(), fence.content)
        except QuestionError as error:
            self.complain(line + error.line, str(error))
            return
        spelt_out = self.references.spelt_out
        prompt = spelt_out(question.prompt)
        answers = [
            replace(each, text=spelt_out(each.text), feedback=spelt_out(each.feedback))
            for each in question.answers
        ]
        self.blocks.append(replace(question, prompt=prompt, answers=answers))
        unindented = spelt_out("\n".join(each.strip() for each in fence.content.splitlines()))
        self.tokens += _flattened(markdown().parse(unindented), line + 1)

    def take(self, token: Token, inline: Token | None) -> bool:
        """Whether this top-level token opens something other than prose."""
        assert token.map
        line = token.map[0] + 1
        children = inline.children or [] if inline else []
        if token.type == "front_matter":
            self.cut(*token.map)
        elif token.type == "heading_open" and not self.title:
            self.cut(*token.map)
            self.title = "".join(child.content for child in children)
        elif token.type == "fence" and _is_unclosed(token):
            self.cut(*token.map)
            self.complain(line, f"This block is never closed. End it with a line of {token.markup}.")
        elif token.type == "fence" and token.info.strip().lower() in KINDS:
            self.cut(*token.map)
            self.question(token, line)
        elif token.type == "paragraph_open" and [child.type for child in children] == ["image"]:
            self.cut(*token.map)
            try:
                self.blocks.append(_picture(children[0], line, self.path.parent))
            except ValueError as error:
                self.complain(line, str(error))
        else:
            return False
        return True


def read_lesson(path: Path, text: str) -> tuple[Lesson, list[Mistake]]:
    reader = _Reader(path, text)
    tokens = reader.parsed
    prose = []
    is_taken = False
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.level == 0 and token.map:
            is_taken = reader.take(token, following)
        if not is_taken:
            prose.append(token)
    reader.cut(len(reader.lines), len(reader.lines))
    if footer := reader.references.footer():
        reader.blocks.append(f"---\n\n{footer}")
    reader.tokens += _flattened(prose)

    if not reader.title:
        reader.complain(1, "A lesson needs a title. Start it with a line such as “# My lesson”.")
    for line, token in reader.tokens:
        if token.type == "image":
            reader.complain(line, "An image must stand alone, with a blank line above and below it.")
        elif token.type == "text" and re.search(r"!\[[^\]]*\]\(", token.content):
            reader.complain(line, "This image is not well formed. Write a space in its address as %20.")
        elif token.type == "text" and (note := re.search(FOOTNOTE, token.content)):
            reader.complain(line, f"This footnote has no text. Add a line that starts with {note[0]}:")
        elif token.type == "inline" and re.search(
            r"(?<!\\)\\[(\[]", re.sub(r"`[^`]*`|\$[^$]*\$", "", token.content)
        ):
            reader.complain(line, "Write a formula between $ signs, and not between \\( \\) or \\[ \\].")
        elif token.type == "math_inline" and token.content[:1].isdecimal() and token.content[-1].isspace():
            reader.complain(line, "These dollar signs would start and end a formula. Write each as \\$.")
        elif token.type == "fence" and ANSWER.search(token.content):
            reader.complain(line, "This block has answers. Open it with ```question or ```number.")
    return Lesson(path.stem, reader.title, reader.blocks, reader.tokens), reader.mistakes
