"""A version of the student's code, and the edits to try on it, likeliest first."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

from grader.judge.locate.edits.batches import batches
from grader.judge.locate.edits.scope import Scope
from grader.judge.locate.edits.source import Candidate, Line, Source
from grader.judge.locate.edits.textchanges import TextChange
from grader.judge.locate.edits.transplant import transplant_edits
from grader.judge.locate.edits.vocabulary import CourseWords, FileWords, shortcuts_added
from grader.judge.session.code import Code
from grader.scores.result import Edit


class Evidence(NamedTuple):
    """What the probes have shown of a version."""

    suspicion: dict[Line, float]  # of each line that the failing ones run, from 0 to about 1
    kinds: dict[str, set[str]]  # of the values that each variable held


class Program:
    def __init__(self, files: Mapping[str, bytes], original: "Program | None" = None) -> None:
        self.files = {
            n: data if data.endswith(b"\n") else data + b"\n" for n, data in files.items()
        }
        self.original: Program = original or self

    @cached_property
    def texts(self) -> dict[str, str]:
        return {name: data.decode("utf-8") for name, data in self.files.items()}

    @cached_property
    def code(self) -> Code:
        return Code(self.files)

    @cached_property
    def sources(self) -> list[Source]:
        return [Source(name, self.files[name], tree) for name, tree in self.code.trees.items()]

    def with_edit(self, edit: Candidate) -> "Program":
        changed = {edit.file: edit.applied_to(self.files[edit.file])}
        return Program(self.files | changed, self.original)

    def with_lines(self, edit: Edit) -> "Program | None":
        """With an edit that was made to another version. None if its lines are not here."""
        lines, old = self.texts[edit.file].split("\n"), edit.before.split("\n")
        places = [n for n in range(len(lines)) if lines[n : n + len(old)] == old]
        if not places:
            return None
        start = min(places, key=lambda n: abs(2 * (edit.line - 1 - n) - len(old) + 1))
        lines[start : start + len(old)] = [edit.after]
        return Program(self.files | {edit.file: "\n".join(lines).encode("utf-8")}, self.original)

    def describe(self, edit: Candidate) -> Edit:
        """The lines before and after the edit. Its line counts in the file as handed in."""
        before = self.texts[edit.file].split("\n")
        after = self.with_edit(edit).texts[edit.file].split("\n")
        spare = min(len(before), len(after)) - 1  # each side keeps a line, to show the place
        head = min(len(commonprefix([before, after])), spare)
        tail = min(len(commonprefix([before[::-1], after[::-1]])), spare - head)
        old, new = ("\n".join(lines[head : len(lines) - tail]) for lines in (before, after))
        if not old.strip() and head:
            old, new = (f"{before[head - 1]}\n{text}" for text in (old, new))
        return Edit(edit.file, self.line_in(self.original, edit.file, edit.line), old, new)

    def changed_since(self, earlier: "Program", file: str) -> list[range]:
        """The places, in bytes, of the lines that edits have made or changed."""
        old, new = (one.files[file].splitlines(keepends=True) for one in (earlier, self))
        starts = [0, *accumulate(map(len, new))]
        changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return [range(starts[c], starts[d]) for kind, _, _, c, d in changes if kind != "equal"]

    def line_in(self, earlier: "Program", file: str, line: int) -> int:
        """Where one of this version's lines stands in an earlier version."""
        if earlier is self:
            return line
        texts = earlier.texts[file].split("\n"), self.texts[file].split("\n")
        for _, start, end, first, last in SequenceMatcher(None, *texts, False).get_opcodes():
            if first < line <= last:
                return max(1, min(start + line - first, end))
        return line

    def edits(
        self, evidence: Evidence, course: CourseWords, texts: Sequence[TextChange]
    ) -> Iterator[list[Candidate]]:
        """One batch for each of `BATCH_COSTS`."""
        files = [FileWords(source, course, texts, evidence.kinds) for source in self.sources]
        return batches(files, evidence.suspicion, is_first=self is self.original)

    def transplants(self, evidence: Evidence, course: CourseWords) -> list[Candidate]:
        """All the edits that take lines from a right solution, for the functions that were run."""
        found: dict[object, Candidate] = {}
        run = self.code.functions_run(evidence.suspicion)
        for source in self.sources:
            words = FileWords(source, course, (), {})
            for function in (function for function in source.functions if function in run):
                for edit in transplant_edits(Scope(words, function), is_last=True):
                    if not course.is_shortcut(source.cut(edit.start, edit.end), edit.new):
                        found.setdefault(edit[:4], edit)
        return sorted(found.values(), key=lambda edit: edit.cost)

    @cached_property
    def size(self) -> int:
        """Its lines, without comments and empty ones."""
        return sum(len(_code_lines(text)) for text in self.texts.values())

    @cached_property
    def is_modest(self) -> bool:
        """Whether its edits change at most three lines, or a third. More would locate nothing."""
        changed = 0
        for file, text in self.texts.items():
            old, new = (_code_lines(one) for one in (self.original.texts[file], text))
            changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
            changed += sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal")
        return changed <= max(3, self.original.size / 3)

    def adds(self, edit: Candidate) -> set[str]:
        """The calls that could do a task by themselves, and that the edit brings in."""
        old = self.files[edit.file][edit.start : edit.end].decode("utf-8", "replace")
        return shortcuts_added(old, edit.new)


def _code_lines(text: str) -> list[str]:
    return [line for line in map(str.rstrip, text.split("\n")) if line.lstrip()[:1] not in "#"]
