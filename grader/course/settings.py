"""`course.toml`: the settings that last a term. All are optional, and flags override them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from grader.base.addresses import is_secure
from grader.base.due_dates import named_zone, parse_time
from grader.base.errors import UserError
from grader.base.formats import require_format
from grader.base.tomlfile import convert, read_toml
from grader.course.course import Course, bundled_folder
from grader.course.exercise import Exercise
from grader.course.overrides import Overrides, Positive
from grader.scores.rules import Count, Counts, GitPolicy, LatePolicy, Rules, SlipPolicy, StylePolicy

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


class SiteSettings(Struct, frozen=True, forbid_unknown_fields=True):
    title: str = ""
    url: str = ""  # where people reach it, if that is not where it listens
    instructors: tuple[str, ...] = ()  # addresses, or names as `user_header` gives them
    assistants: tuple[str, ...] = ()
    user_header: str = ""  # in which a single sign-on proxy says who is there
    proxies: tuple[str, ...] = ("127.0.0.1", "::1")  # whose headers are believed


class Registration(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`[[lti]]`: what an LMS answered when the site was registered with it."""

    issuer: Annotated[str, Meta(min_length=1)]
    client_id: Annotated[str, Meta(min_length=1)]
    deployments: tuple[str, ...]
    login_url: str
    token_url: str
    keys_url: str
    audience: str = ""  # of a request for a token, if that is not `token_url`. Brightspace has one

    def __post_init__(self) -> None:
        for name in ("login_url", "token_url", "keys_url"):
            if not is_secure(getattr(self, name)):
                raise ValueError(f"`{name}` must be a whole address that starts with https://")

    @property
    def key(self) -> tuple[str, str]:
        """Every hosted Canvas has the same issuer."""
        return self.issuer, self.client_id


class ExerciseSettings(Overrides, frozen=True):
    """`[exercises.NAME]`."""

    opens: str = ""
    closes: str = ""
    counts: Counts = "latest"
    groups: str = ""  # absolute, once loaded
    weight: Annotated[float, Meta(ge=0, le=100_000)] | None = None  # in the term's total
    out_of: Positive | None = None  # what the gradebook scales its scores to
    column: str | None = None  # in the LMS's gradebook


class GradebookSettings(Struct, frozen=True, forbid_unknown_fields=True):
    drop_lowest: Count = 0


class Settings(Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    format: int = FORMAT
    timezone: str = ""
    rosters: tuple[str, ...] = ()  # absolute, once loaded
    due: dict[str, str] = {}  # by exercise
    sections: dict[str, dict[str, str]] = {}  # their own due dates, by exercise
    exercises: dict[str, ExerciseSettings] = {}
    gradebook: GradebookSettings = GradebookSettings()
    late: LatePolicy = LatePolicy()
    style: StylePolicy = StylePolicy()
    git: GitPolicy = GitPolicy()
    slips: SlipPolicy = SlipPolicy()
    mail: MailSettings = MailSettings()
    robot: RobotSettings = RobotSettings()
    site: SiteSettings = SiteSettings()
    lti: tuple[Registration, ...] = ()

    @property
    def path(self) -> Path | None:
        """The file that these were read from. None for the defaults."""
        return vars(self).get("source")

    def of(self, name: str) -> ExerciseSettings:
        return self.exercises.get(name, ExerciseSettings())

    def overrides(self, exercise: Exercise) -> Overrides:
        self._refuse_misspelling(exercise, "exercises", self.exercises)
        own = self.of(exercise.name)
        return Overrides(own.free, own.categories, own.limits, own.rubric)

    def git_for(self, exercise: Exercise) -> GitPolicy:
        return GitPolicy(0) if exercise.manifest.git_credit is False else self.git

    def _refuse_misspelling(self, exercise: Exercise, table: str, names: Collection[str]) -> None:
        """A misspelt name must not pass for an exercise that has no settings."""
        if exercise.name in names or not exercise.course:
            return
        # One term may take exercises from its own course and from the bundled one.
        courses = (bundled_folder(), self.path.parent if self.path else exercise.course)
        for name in set(names) - {n for folder in courses for n in Course(folder).exercise_names()}:
            with _about(self.path, f"{table}.{name}"):
                Course(exercise.course).exercise(name)

    def rules(self, exercise: Exercise) -> Rules:
        """The rules for one exercise. Every due date in the file is checked on the way."""
        tables = {"due": self.due} | {f"sections.{s}": due for s, due in self.sections.items()}
        for table, dates in tables.items():
            self._refuse_misspelling(exercise, table, dates)
            if self.timezone:
                with _about(self.path, "timezone"):
                    zone = named_zone(self.timezone)
                for name, text in dates.items():
                    with _about(self.path, f"{table}.{name}"):
                        parse_time(text, zone)
        name = exercise.name
        return Rules(
            due=self.due.get(name, ""),
            opens=self.of(name).opens,
            closes=self.of(name).closes,
            counts=self.of(name).counts,
            timezone=self.timezone,
            section_due={s: due[name] for s, due in self.sections.items() if name in due},
            groups=self.of(name).groups,
            rosters=self.rosters,
            late=self.late,
            style=self.style,
            git=self.git_for(exercise),
            slips=self.slips,
        )


def load_settings(course: Path | None = None) -> Settings:
    """Read the file in the `--course` folder, or else the one in the current folder."""
    path = find_settings(course)
    return read_settings(path) if path else Settings()


def load_exercise(course: Path | None, name: str, settings: Settings | None = None) -> Exercise:
    """An exercise, with the changes that course.toml makes to it."""
    exercise = Course.open(course).exercise(name)
    return exercise.overridden((settings or load_settings(course)).overrides(exercise))


def find_settings(course: Path | None) -> Path | None:
    paths = (folder / FILE for folder in (course, Path()) if folder)
    return next(filter(Path.is_file, paths), None)


def templates_folder(course: Path | None, settings: Path | None) -> Path | None:
    """The instructor's own templates: in the course, beside course.toml, or in this folder."""
    homes = (course, settings and settings.parent, Path())
    folders = (home.resolve() / "templates" for home in homes if home)
    return next((folder for folder in folders if folder.is_dir()), None)


def read_settings(path: Path) -> Settings:
    return settings_from(read_toml(path), path)


def settings_from(data: dict[str, Any], path: Path) -> Settings:
    if isinstance(version := data.get("format"), int):
        require_format(version, FORMAT, path)
    if isinstance(data.get("rosters"), str):
        data["rosters"] = [data["rosters"]]
    if isinstance(due := data.get("due", {}), dict):
        if misplaced := {"timezone", "rosters", "format"} & set(due):
            raise UserError(f"{path}: move the line with `{min(misplaced)}` above [due].")
        data["due"] = _as_texts(due)
    else:
        raise UserError(
            f"{path}: each exercise has its own due date. Write a line [due], "
            'and below it lines like my_exercise = "2026-10-02 23:59".'
        )
    if isinstance(sections := data.get("sections"), dict):
        data["sections"] = {name: _as_texts(dates) for name, dates in sections.items()}
    if isinstance(exercises := data.get("exercises"), dict):
        data["exercises"] = {name: _as_texts(own) for name, own in exercises.items()}
    if isinstance(data.get("lti"), dict):
        raise UserError(f"{path}: write [[lti]], with two pairs of brackets.")
    settings = convert(data, Settings, path)
    if len({one.key for one in settings.lti}) < len(settings.lti):
        raise UserError(
            f"{path}: two [[lti]] have the same `issuer` and `client_id`. Keep one, and list all "
            "the `deployments` there."
        )
    if settings.style.min_percent > settings.style.max_percent > 0:
        raise UserError(f"{path}: `style.min_percent` is above `style.max_percent`. Lower it.")

    def beside(name: str) -> str:
        return str((path.parent / Path(name.strip().replace("\\", "/")).expanduser()).resolve())

    ca_file = settings.mail.ca_file
    settings = replace(
        settings,
        rosters=tuple(map(beside, settings.rosters)),
        exercises={
            name: replace(own, groups=own.groups and beside(own.groups))
            for name, own in settings.exercises.items()
        },
        mail=replace(settings.mail, ca_file=ca_file and beside(ca_file)),
        style=replace(settings.style, ignore=tuple(c.upper() for c in settings.style.ignore if c)),
    )
    vars(settings)["source"] = path
    return settings


def _as_texts(dates: object) -> object:
    """TOML's own dates, as text."""
    if not isinstance(dates, dict):
        return dates
    return {name: due.isoformat() if isinstance(due, date) else due for name, due in dates.items()}


@contextmanager
def _about(path: Path | None, field: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{path}: `{field}`: {error}") from error
