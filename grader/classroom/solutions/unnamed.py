"""A student's program without what tells who wrote it."""

import ast
import builtins
import keyword
import re
import warnings
from collections.abc import Iterable

from grader.lms.roster.member import ClassMember, letters_only, loose, name_keys

_ABOUT_THE_FILE = re.compile(r"__(?!all__|slots__)\w+__")  # at the top level, like `__author__`
_SIGNATURE = re.compile(
    r"_*(authors?|e?mail|student_?(name|id|number)|partners?|collaborators?)_*", re.IGNORECASE
)
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")  # of snake_case and camelCase
_PAIR = re.compile(r"(?=\b(\w+,? +\w+))")
_LONG = 8  # letters, which do not come together by chance


def stripped(source: str) -> str | None:
    """Without comments, docstrings and names like `__author__`. None if it is not Python."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source.removeprefix("\ufeff"))
        names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
        read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        tree.body = [node for node in tree.body if not _is_signature(node, read)]
        for node in ast.walk(tree):
            for field, block in ast.iter_fields(node):
                if isinstance(block, list) and any(map(_is_prose, block)):
                    setattr(
                        node, field, [one for one in block if not _is_prose(one)] or [ast.Pass()]
                    )
        return f"{ast.unparse(tree)}\n"
    except (SyntaxError, ValueError, RecursionError):
        return None


class Names:
    """The names, ids and addresses of a class."""

    def __init__(self, people: Iterable[ClassMember], authors_code: str) -> None:
        """A word of Python or of the `authors_code`, such as Max or King, alone names nobody."""
        common = _words(" ".join([authors_code, *dir(builtins), *keyword.kwlist]))
        found, addresses, self._full_names = set[str](), set[str](), set[str]()
        for one in people:
            ids = [one.id, *one.identifiers().values(), one.email.partition("@")[0]]
            parts = re.split(r"[\s,_-]+", " ".join([one.name, *one.other_names]))
            found |= name_keys(one) | set(map(letters_only, [*ids, *parts]))
            found |= {loose(id) for id in ids if id.isdigit()}
            addresses.add(letters_only(one.email))
            self._full_names |= name_keys(one) - set(map(letters_only, parts))
        self._words = {word for word in found - common if len(word) > 1 + word.isdigit()}
        self._anywhere = {word for word in self._words if len(word) >= _LONG or not word.isascii()}
        self._anywhere |= addresses - {""}

    def occur_in(self, code: str) -> bool:
        letters, pairs = letters_only(code), map(letters_only, _PAIR.findall(code))
        return (
            bool(self._words & _words(code))
            or not self._full_names.isdisjoint(pairs)
            or any(word in letters for word in self._anywhere)
        )


def _words(code: str) -> set[str]:
    code = re.sub(r"\\[nrt]", " ", code)
    whole = re.findall(r"\w+", code) + re.findall(r"[^\W_]+", code) + re.findall(r"[\w.-]+", code)
    return set(map(letters_only, whole + _PIECE.findall(code)))


def _is_prose(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant | ast.JoinedStr)


def _is_signature(node: ast.stmt, read: set[str]) -> bool:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            is_alike = _ABOUT_THE_FILE.fullmatch(name) or _SIGNATURE.fullmatch(name)
            return bool(is_alike) and name not in read
    return False
