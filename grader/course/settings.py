"""`course.toml`: the settings that last a term. All are optional, and flags override them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from grader.base.due_dates import named_zone, parse_time
from grader.base.errors import UserError
from grader.base.formats import require_format
from grader.base.tomlfile import convert, read_toml
from grader.course.course import Course
from grader.course.exercise import Exercise
from grader.scores.rules import GitPolicy, LatePolicy, Rules, SlipPolicy, StylePolicy

FORMAT = 1
FILE = "course.toml"


class MailSettings(Struct, frozen=True, forbid_unknown_fields=True, rename={"sender": "from"}):
    smtp: str | None = None
    sender: str | None = None
    reply_to: str | None = None
    user: str | None = None
    token_command: str | None = None
    per_minute: Annotated[float, Meta(gt=0)] | None = None
    ca_file: str | None = None  # absolute, once loaded


class RobotSettings(Struct, frozen=True, forbid_unknown_fields=True):
    attempts_per_day: Annotated[int, Meta(ge=1)] | None = None


class Settings(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    format: int = FORMAT
    timezone: str = ""
    rosters: tuple[str, ...] = ()  # absolute, once loaded
    due: dict[str, str] = {}  # by exercise
    late: LatePolicy = LatePolicy()
    style: StylePolicy = StylePolicy()
    git: GitPolicy = GitPolicy()
    slips: SlipPolicy = SlipPolicy()
    mail: MailSettings = MailSettings()
    robot: RobotSettings = RobotSettings()

    @property
    def path(self) -> Path | None:
        """The file that these were read from. None for the defaults."""
        return vars(self).get("source")

    def rules(self, exercise: Exercise) -> Rules:
        """The rules for one exercise. Every due date in the file is checked on the way."""
        if exercise.name not in self.due and exercise.course:
            # A misspelt name must not pass for an exercise without a due date.
            for name in self.due:
                with _about(self.path, f"due.{name}"):
                    Course(exercise.course).exercise(name)
        if self.timezone:
            with _about(self.path, "timezone"):
                zone = named_zone(self.timezone)
            for name, text in self.due.items():
                with _about(self.path, f"due.{name}"):
                    parse_time(text, zone)
        return Rules(
            due=self.due.get(exercise.name, ""),
            timezone=self.timezone,
            rosters=self.rosters,
            late=self.late,
            style=self.style,
            git=self.git,
            slips=self.slips,
        )


def load_settings(course: Path | None = None) -> Settings:
    """Read the file in the `--course` folder, or else the one in the current folder."""
    path = find_settings(course)
    return read_settings(path) if path else Settings()


def find_settings(course: Path | None) -> Path | None:
    paths = (folder / FILE for folder in (course, Path()) if folder)
    return next(filter(Path.is_file, paths), None)


def read_settings(path: Path) -> Settings:
    data = read_toml(path)
    if isinstance(version := data.get("format"), int):
        require_format(version, FORMAT, path)
    if isinstance(data.get("rosters"), str):
        data["rosters"] = [data["rosters"]]
    if isinstance(due := data.get("due", {}), dict):
        if misplaced := {"timezone", "rosters", "format"} & set(due):
            raise UserError(f"{path}: move the line with `{min(misplaced)}` above [due].")
        data["due"] = {k: v.isoformat() if isinstance(v, date) else v for k, v in due.items()}
    else:
        raise UserError(
            f"{path}: each exercise has its own due date. Write a line [due], "
            'and below it lines like my_exercise = "2026-10-02 23:59".'
        )
    settings = convert(data, Settings, path)
    if settings.style.min_percent > settings.style.max_percent > 0:
        raise UserError(f"{path}: `style.min_percent` is above `style.max_percent`. Lower it.")

    def beside(name: str) -> str:
        return str((path.parent / Path(name.strip().replace("\\", "/")).expanduser()).resolve())

    ca_file = settings.mail.ca_file
    settings = replace(
        settings,
        rosters=tuple(map(beside, settings.rosters)),
        mail=replace(settings.mail, ca_file=ca_file and beside(ca_file)),
        style=replace(settings.style, ignore=tuple(c.upper() for c in settings.style.ignore if c)),
    )
    vars(settings)["source"] = path
    return settings


@contextmanager
def _about(path: Path | None, field: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: `{field}`: {error}") from error
