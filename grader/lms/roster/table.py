"""Reading a table, however a spreadsheet or an LMS saved it."""

import codecs
import csv
import io
import itertools
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from grader.base.errors import UserError
from grader.text import decode

_DELIMITERS = ",;\t|"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MAX_TITLE_ROWS = 50
_MAX_UNPACKED = 200_000_000
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a\0"))
# What a formula that has failed shows, such as #DIV/0!, #NAME? or #N/A, in any language.
_FORMULA_ERROR = re.compile(r"#(N/[AD]|NV|[¡¿]?[A-ZÀ-Ý_/0]+[!?])|Err:\d{3}")
_ERROR_TYPE = re.compile(rb"""(<(?:\w+:)?c\s[^<>]*?\bt=)["']e["']""")

# Rates a row as a header: 0 if it is none, and higher the more columns it is known to name.
HeaderScore = Callable[[Sequence[str]], int]
_Range = tuple[tuple[int, int], tuple[int, int]]  # the row and column of two corners, from 0


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]  # trimmed
    raw: str = ""  # as it stands in a text file, with its line end

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    header: Row
    rows: tuple[Row, ...]  # without empty rows and repeats of the header
    delimiter: str = ""  # empty for a workbook
    encoding: str = "utf-8"
    bom: bool = False
    warnings: tuple[str, ...] = ()

    def column(self, index: int) -> list[str]:
        """The cells of a column that are not empty."""
        return [cell for row in self.rows if (cell := row.cell(index))]

    def error(self, row: Row, message: str) -> UserError:
        return UserError(f"{self.path}, line {row.line}: {message}")


def read_table(path: Path, score: HeaderScore, errors_as_empty: bool = False) -> Table | None:
    """The rows below the likeliest header, or None if no row is a header.

    A cell whose formula has failed is refused, unless `errors_as_empty`.
    """
    try:
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    read = _read_workbook if data.startswith(_WORKBOOKS) else _read_text
    if (table := read(path, data, score)) is None:
        return None
    rows = []
    for row in table.rows:
        cells = tuple("" if _FORMULA_ERROR.fullmatch(cell) else cell for cell in row.cells)
        if cells != row.cells and not errors_as_empty:
            index = next(index for index, cell in enumerate(cells) if cell != row.cells[index])
            raise table.error(
                row,
                f"the cell {_column_letters(index)}{row.line}, under {table.header.cell(index)!r}, "
                f"holds the error {row.cells[index]}. Correct its formula, or empty it.",
            )
        rows += [replace(row, cells=cells)] if any(cells) else []
    return replace(table, rows=tuple(rows))


def _read_text(path: Path, data: bytes, score: HeaderScore) -> Table | None:
    text, encoding = decode(data)
    bom = encoding in ("utf-8-sig", "utf-16", "utf-32")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if data.startswith(codecs.BOM_UTF16_LE) else "-be"
    if text.lstrip()[:1] == "<" and "</" in text:
        raise UserError(f"{path} is a web page or XML. Open it in a spreadsheet and save as CSV.")
    text = text.replace("\0", "")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # Moodle has essays in cells
    delimiter = max(_DELIMITERS, key=lambda d: _find_header(_text_rows(text, d), score)[0])
    rows = list(_text_rows(text, delimiter))
    if not (found := _split(rows, score)):
        return None
    warnings = () if encoding.startswith("utf") else (_encoding_warning(path, encoding, rows),)
    table = Table(path, *found, delimiter, encoding.removesuffix("-sig"), bom, warnings)
    for row in table.rows:
        if _runs_on(row, delimiter):
            raise table.error(row, "a quotation mark is not closed, so that rows run together.")
        if any(row.cells[len(table.header.cells) :]):
            fix = f"Put quotes round a value that holds {delimiter!r}, or add the column's title."
            raise table.error(row, f"it has more cells than the header. {fix}")
    return table


def repaired(text: str, misread_as: str = "cp1252") -> str:
    """Undo the reading of UTF-8 in another encoding, which makes "ZoÃ«" of "Zoë"."""
    with suppress(UnicodeError):
        return text.encode(misread_as).decode("utf-8")
    return text


def _text_rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    start = 0
    for cells in reader:
        yield Row(start + 1, tuple(map(_tidy, cells)), "".join(lines[start : reader.line_num]))
        start = reader.line_num


def _runs_on(row: Row, delimiter: str) -> bool:
    """Whether a stray quotation mark has made one row of several lines."""
    lines = io.StringIO(row.raw, newline="").readlines()
    try:
        if len(lines) > 1 or row.raw.count('"') == 1:
            list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    return False


def _read_workbook(path: Path, data: bytes, score: HeaderScore) -> Table | None:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(_with_errors_as_text(data))
        pages = [book.get_sheet_by_name(name) for name in book.sheet_names]
    except CalamineError as error:
        raise UserError(
            f"{path} is not a workbook that can be read ({error}). If it has a password or is "
            "damaged, open it in a spreadsheet and save it as CSV."
        ) from error
    sheets = {}
    for page in pages:
        grid = page.to_python(skip_empty_area=False)
        rows = [Row(line, tuple(map(_tidy, cells))) for line, cells in enumerate(grid, 1)]
        if found := _split(rows, score):
            sheets[page.name] = found[0], _unmerged(found[1], page.merged_cell_ranges or [])
    if len(sheets) > 1:
        raise UserError(
            f"{path} lists students on several sheets: {', '.join(map(repr, sheets))}. "
            "Save each sheet that you mean as a file of its own."
        )
    return Table(path, *sheets.popitem()[1]) if sheets else None


def _with_errors_as_text(data: bytes) -> io.BytesIO:
    """The library gives an error cell as an empty one, so an xlsx's are marked as text first."""
    changed = io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(changed, "w") as new:
            if sum(entry.file_size for entry in old.infolist()) > _MAX_UNPACKED:
                return io.BytesIO(data)
            for name in dict.fromkeys(old.namelist()):
                part = old.read(name)
                is_sheet = "worksheets/" in name
                new.writestr(name, _ERROR_TYPE.sub(rb'\1"str"', part) if is_sheet else part)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return io.BytesIO(data)  # an xls, or damage that the library will name
    return io.BytesIO(changed.getvalue())


def _unmerged(rows: Sequence[Row], merged: Sequence[_Range]) -> tuple[Row, ...]:
    """A cell that is merged over several rows belongs to each of them."""
    cells = {row.line - 1: list(row.cells) for row in rows}
    for (top, left), (bottom, _) in merged:
        if top in cells and left < len(cells[top]):
            for below in cells.keys() & range(top + 1, min(bottom + 1, rows[-1].line)):
                cells[below][left] = cells[top][left]
    return tuple(replace(row, cells=tuple(cells[row.line - 1])) for row in rows)


def _column_letters(index: int) -> str:
    return (_column_letters(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def _find_header(rows: Iterator[Row], score: HeaderScore) -> tuple[int, int]:
    """The best score among the first rows, and the index of the first row that has it."""
    filled = ((index, row) for index, row in enumerate(rows) if any(row.cells))
    rated = ((score(row.cells), index) for index, row in itertools.islice(filled, _MAX_TITLE_ROWS))
    return max(rated, key=lambda pair: pair[0], default=(0, 0))


def _split(rows: list[Row], score: HeaderScore) -> tuple[Row, tuple[Row, ...]] | None:
    best, index = _find_header(iter(rows), score)
    if not best:
        return None
    header = rows[index]
    return header, tuple(r for r in rows[index:] if any(r.cells) and r.cells != header.cells)


def _tidy(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        # Beyond 15 digits a spreadsheet has rounded, which has to show.
        value = int(value) if abs(value) < 1e15 else f"{value:.14E}"
    return unicodedata.normalize("NFC", str(value).translate(_INVISIBLE)).strip()


def _encoding_warning(path: Path, encoding: str, rows: list[Row]) -> str:
    example = next((cell for row in rows for cell in row.cells if not cell.isascii()), "")
    return (
        f"{path} is not UTF-8 and was read as {encoding}: check that {example[:60]!r} is right. "
        "The spreadsheet that saved it may also have dropped the leading zeros of ids."
    )
