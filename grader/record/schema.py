"""The tables of OUT's record, and how each earlier format becomes the next."""

from grader.record.database import Database, Schema

FILE = "grader.sqlite3"
BACKUP = "grader.backup.sqlite3"

_NEW_IN_3 = """
CREATE INDEX students_by_team ON students (team);
CREATE TABLE allowances (student TEXT PRIMARY KEY, allowance TEXT NOT NULL);
CREATE TABLE marking (
    id INTEGER PRIMARY KEY AUTOINCREMENT, student TEXT NOT NULL, note TEXT NOT NULL,
    recorded TEXT NOT NULL, author TEXT NOT NULL);
CREATE INDEX marking_by_student ON marking (student);
CREATE TABLE regrades (
    id INTEGER PRIMARY KEY AUTOINCREMENT, student TEXT NOT NULL, subject TEXT NOT NULL,
    reason TEXT NOT NULL, asked TEXT NOT NULL, answer TEXT NOT NULL DEFAULT '',
    answered TEXT NOT NULL DEFAULT '', author TEXT NOT NULL DEFAULT '')
"""
_TABLES = f"""
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE students (
    id TEXT PRIMARY KEY, student TEXT NOT NULL, enrolled INTEGER NOT NULL DEFAULT 1,
    attempt INTEGER, attention TEXT NOT NULL DEFAULT '', team TEXT NOT NULL DEFAULT '');
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY, student TEXT NOT NULL, attempt TEXT NOT NULL, recorded TEXT NOT NULL);
CREATE INDEX attempts_by_student ON attempts (student);
CREATE TABLE submissions (digest TEXT PRIMARY KEY, submission BLOB NOT NULL);
CREATE TABLE grades (
    student TEXT, digest TEXT, key TEXT NOT NULL, status TEXT NOT NULL,
    style TEXT NOT NULL, result TEXT NOT NULL, PRIMARY KEY (student, digest));
CREATE TABLE adjustments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, student TEXT NOT NULL, change TEXT NOT NULL,
    recorded TEXT NOT NULL, undone TEXT, author TEXT NOT NULL DEFAULT '', replaced_by INTEGER);
CREATE INDEX adjustments_by_student ON adjustments (student);
CREATE TABLE published (
    student TEXT PRIMARY KEY, stamp TEXT NOT NULL, score TEXT NOT NULL, announced TEXT);
{_NEW_IN_3}
"""


def _from_1(record: Database) -> None:
    columns = [row[1] for row in record.execute("PRAGMA table_info(mail)")]
    if columns and "basis" not in columns:
        record.execute("ALTER TABLE mail ADD COLUMN basis TEXT NOT NULL DEFAULT ''")


def _from_2(record: Database) -> None:
    """An adjustment that ended just as one of its kind was made has been replaced by that."""
    record.run_script(
        f"""
        ALTER TABLE students ADD COLUMN team TEXT NOT NULL DEFAULT '';
        ALTER TABLE adjustments ADD COLUMN author TEXT NOT NULL DEFAULT '';
        ALTER TABLE adjustments ADD COLUMN replaced_by INTEGER;
        UPDATE adjustments SET replaced_by = (
            SELECT min(later.id) FROM adjustments later
            WHERE later.student = adjustments.student AND later.id > adjustments.id
            AND json_extract(later.change, '$.kind') = json_extract(adjustments.change, '$.kind')
            AND strftime('%s', later.recorded) - strftime('%s', adjustments.undone) IN (0, 1));
        {_NEW_IN_3}
        """
    )


SCHEMA = Schema(_TABLES, [_from_1, _from_2])
