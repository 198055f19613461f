"""Applying the edits that a result stores to the files that were graded."""

from collections.abc import Iterable, Mapping

from grader.scores.result import Edit


def applied(files: Mapping[str, bytes], edits: Iterable[Edit]) -> dict[str, bytes]:
    """The files after the edits, made in order. Raises `ValueError` if one does not fit."""
    texts: dict[str, list[tuple[int, str]]] = {}  # each line with its number as handed in
    for edit in edits:
        own = files[edit.file].decode("utf-8").replace("\r\n", "\n").split("\n")
        lines, old = (
            texts.setdefault(edit.file, [*enumerate([*own, ""], 1)]),
            edit.before.split("\n"),
        )
        spans = [slice(n, n + len(old)) for n in range(len(lines))]
        spans = [span for span in spans if [text for _, text in lines[span]] == old]
        if not spans:
            raise ValueError(f"This edit does not fit the files: {edit}")
        # An edit's line is the one to point at, which need not be its first.
        span = min(spans, key=lambda one: min(abs(n - edit.line) for n, _ in lines[one]))
        numbers = [number for number, _ in lines[span]]
        new = enumerate(edit.after.split("\n"))
        lines[span] = [(numbers[min(n, len(numbers) - 1)], text) for n, text in new]
    edited = {name: "\n".join(text for _, text in lines[:-1]) for name, lines in texts.items()}
    return {**files, **{name: text.encode("utf-8") for name, text in edited.items()}}
