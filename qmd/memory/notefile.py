"""A note as lines that can be changed, keeping its encoding, its line ends and every other byte."""

import re

from indexer.errors import QmdError
from indexer.notes.blocks import Block, read_blocks
from indexer.notes.frontmatter import read_front_matter
from indexer.sources.decode import decode_verbatim
from indexer.support.strings import encodable

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


class NoteFile:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.original = data
        decoded = decode_verbatim(data)
        if decoded.is_guess or decoded.is_binary:
            raise QmdError(f"the encoding of {path} is ambiguous, so it was left as it is; save it as UTF-8 first")
        self.encoding = decoded.encoding
        self._bom = decoded.bom
        self._errors = "surrogateescape" if self.encoding == "utf-8" else "surrogatepass"
        try:
            text = data[len(self._bom) :].decode(self.encoding, self._errors)
        except UnicodeDecodeError:
            text = ""
        pairs = _LINE.findall(text)[:-1]
        self.lines: list[str] = [line for line, _ in pairs]
        self._ends: list[str] = [end for _, end in pairs]
        self._newline = next(filter(None, self._ends), "\n")
        if self.to_bytes() != data:
            raise QmdError(f"{path} cannot be changed without altering other bytes; save it as UTF-8 first")
        self.added: list[str] = []
        self.is_appended_to = False
        self.has_replaced_lines = False
        self._shift = 0

    @property
    def newline(self) -> bytes:
        return self._newline.encode(self.encoding)

    @property
    def text(self) -> str:
        return encodable("".join(f"{line}\n" for line in self.lines))

    def to_bytes(self) -> bytes:
        text = "".join(line + end for line, end in zip(self.lines, self._ends, strict=True))
        try:
            return self._bom + text.encode(self.encoding, self._errors)
        except UnicodeEncodeError as error:
            raise QmdError(
                f"{self.path} is in {self.encoding}, which lacks '{text[error.start]}'; save it as UTF-8 first"
            ) from error

    def splice(self, start: int, end: int, text: str | None) -> int:
        """Put `text` in the place of lines `start` to `end`, counted from 0. Returns its first line, counted from 1."""
        lines = [] if text is None else text.split("\n")
        if lines and start and not self._ends[start - 1]:
            self._ends[start - 1] = self._newline
        self.has_replaced_lines |= end > start
        self.lines[start:end] = lines
        self._ends[start:end] = [self._newline] * len(lines)
        self.added += lines
        return start + 1

    def reword(self, start: int, end: int, lines: list[str]) -> None:
        """As `splice`, but the lines keep the ends that they had."""
        ends = self._ends[start:end]
        self.splice(start, end, "\n".join(lines) if lines else None)
        if len(lines) == len(ends):
            self._ends[start:end] = ends

    def append(self, text: str, *, as_block: bool = True) -> int:
        """Add text at the end, and return its first line. A block gets a blank line before it."""
        self.is_appended_to = True
        if as_block and self.lines and self.lines[-1].strip():
            self.splice(len(self.lines), len(self.lines), "")
        return self.splice(len(self.lines), len(self.lines), text)

    def landed(self, data: bytes) -> None:
        """Count the lines that other programs appended first. `data` is the file up to the end of the new text."""
        text = data[len(self._bom) :].decode(self.encoding, "replace")
        self._shift = len(_LINE.findall(text)[:-1]) - len(self.lines)

    def on_disk(self, line: int) -> int:
        """The number that an added line has in the saved file."""
        return line + self._shift

    def blocks(self) -> list[Block]:
        text = self.text
        return list(read_blocks(text.split("\n"), read_front_matter(text).line_count))

    def section(self, title: str) -> tuple[int, int] | None:
        """The lines under the first heading that starts with `title`, without the blank ones that end them."""
        headings = [block for block in self.blocks() if block.kind == "heading"]
        pattern = re.compile(rf"\W*{re.escape(title)}(?!\w)", re.IGNORECASE)
        for place, heading in enumerate(headings):
            if heading.level > 1 and pattern.match(heading.title):
                end = next(
                    (later.start for later in headings[place + 1 :] if later.level <= heading.level), len(self.lines)
                )
                while end > heading.end and not self.lines[end - 1].strip():
                    end -= 1
                return heading.end, end
        return None

    def replace_section(self, title: str, body: str) -> int:
        found = self.section(title)
        if found:
            return self.splice(*found, f"\n{body}") + 1
        return self.append_section(title, body)

    def append_section(self, title: str, body: str) -> int:
        """Returns the line on which the body starts."""
        return self.append(f"## {title}\n\n{body}") + 2

    def add_to_section(self, title: str, text: str) -> int:
        found = self.section(title)
        if found and found[1] > found[0]:
            return self.splice(found[1], found[1], text)
        return self.replace_section(title, text)
