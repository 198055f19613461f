"""The record's tables. Structured values are JSON."""

FORMAT = 5
TERM_FILE = "term.sqlite3"
LONE_FILE = "grader.sqlite3"  # in an OUT that is a term by itself

# Who an LMS's user is. `waits` is set while the instructor has to say.
IDENTITIES = """
CREATE TABLE identities (
    id INTEGER PRIMARY KEY AUTOINCREMENT, platform TEXT NOT NULL, subject TEXT NOT NULL,
    user TEXT, person INTEGER, waits INTEGER NOT NULL DEFAULT 0, UNIQUE (platform, subject));
CREATE INDEX identities_by_person ON identities (person)"""
# `delivery` is what the LMS has of the score. `unsent` rises whenever that may be out of date.
DELIVERY_COLUMNS = ("unsent INTEGER NOT NULL DEFAULT 1", "delivery TEXT NOT NULL DEFAULT '{}'")
CHANGED = "stale = stale + 1, unsent = unsent + 1"  # a seat, when its score may have

TABLES = f"""
-- Exercise 0 stands for the whole term.
CREATE TABLE facts (exercise INTEGER, name TEXT, value TEXT, PRIMARY KEY (exercise, name));
CREATE TABLE people (
    key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, member TEXT NOT NULL,
    enrolled INTEGER NOT NULL);
-- `stale` rises with each change that the files in OUT do not show yet, here and in `seats`.
CREATE TABLE exercises (
    id INTEGER PRIMARY KEY AUTOINCREMENT, out TEXT NOT NULL UNIQUE,
    removed INTEGER NOT NULL DEFAULT 0, stale INTEGER NOT NULL DEFAULT 1);
-- One person on one exercise. `team` is worked out from `seat`, and `attempt`, which counts,
-- from `shares`.
-- `folder`, `stamp` and `score` describe the report files that were last written.
CREATE TABLE seats (
    exercise INTEGER, person INTEGER, seat TEXT NOT NULL DEFAULT '{{}}',
    team TEXT NOT NULL DEFAULT '', attention TEXT NOT NULL DEFAULT '',
    left_out INTEGER NOT NULL DEFAULT 0, attempt INTEGER,
    stale INTEGER NOT NULL DEFAULT 1, folder TEXT, stamp TEXT, score TEXT,
    {", ".join(DELIVERY_COLUMNS)},
    PRIMARY KEY (exercise, person));
CREATE INDEX seats_by_person ON seats (person);
CREATE INDEX seats_by_team ON seats (exercise, team);
CREATE INDEX seats_by_attempt ON seats (attempt);
CREATE INDEX seats_stale ON seats (exercise) WHERE stale;
-- `task` is what the worker has yet to do, and `turn` rises whenever that is set.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT, exercise INTEGER NOT NULL, person INTEGER,
    attempt TEXT NOT NULL, place TEXT NOT NULL, time REAL, state TEXT NOT NULL, task INTEGER,
    turn INTEGER NOT NULL DEFAULT 0, signature TEXT NOT NULL DEFAULT '');
CREATE INDEX attempts_by_person ON attempts (person, exercise);
CREATE INDEX attempts_by_place ON attempts (exercise, place);
CREATE INDEX attempts_queued ON attempts (task) WHERE task IS NOT NULL;
CREATE INDEX attempts_failed ON attempts (exercise) WHERE state = 'error';
-- Whose work an attempt is. A group's attempt has a share for each member.
CREATE TABLE shares (
    id INTEGER PRIMARY KEY AUTOINCREMENT, exercise INTEGER NOT NULL, person INTEGER NOT NULL,
    attempt INTEGER NOT NULL, state TEXT NOT NULL, UNIQUE (exercise, person, attempt));
CREATE INDEX shares_by_attempt ON shares (attempt);
CREATE TABLE submissions (digest TEXT PRIMARY KEY, submission BLOB NOT NULL);
-- `result` is compressed with zlib, as is a submission. `summary` is the part that scores need.
CREATE TABLE grades (
    attempt INTEGER PRIMARY KEY, key TEXT NOT NULL, style TEXT NOT NULL, summary TEXT NOT NULL,
    result BLOB NOT NULL);
CREATE TABLE adjustments (
    exercise INTEGER, number INTEGER, person INTEGER NOT NULL, change TEXT NOT NULL,
    recorded TEXT NOT NULL, author TEXT NOT NULL, undone TEXT, replaced_by INTEGER,
    PRIMARY KEY (exercise, number));
CREATE INDEX adjustments_by_person ON adjustments (person, exercise);
CREATE TABLE marking (
    exercise INTEGER, number INTEGER, person INTEGER, note TEXT NOT NULL, recorded TEXT NOT NULL,
    author TEXT NOT NULL, PRIMARY KEY (exercise, number));
CREATE INDEX marking_by_person ON marking (person, exercise);
CREATE TABLE regrades (
    exercise INTEGER, number INTEGER, person INTEGER NOT NULL, subject TEXT NOT NULL,
    reason TEXT NOT NULL, asked TEXT NOT NULL, answer TEXT NOT NULL DEFAULT '',
    answered TEXT NOT NULL DEFAULT '', author TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (exercise, number));
CREATE TABLE accommodations (
    id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER NOT NULL, accommodation TEXT NOT NULL,
    recorded TEXT NOT NULL, author TEXT NOT NULL, ended TEXT);
CREATE INDEX accommodations_by_person ON accommodations (person);
-- `about` names an email, so that it is queued once. `digest` and `basis` are those of a report.
-- `letter` is kept while the email may have to be sent.
CREATE TABLE mail (
    id INTEGER PRIMARY KEY, exercise INTEGER NOT NULL, person INTEGER NOT NULL,
    about TEXT NOT NULL UNIQUE, address TEXT NOT NULL, digest TEXT NOT NULL, basis TEXT NOT NULL,
    state TEXT NOT NULL, detail TEXT NOT NULL DEFAULT '',
    changed TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, letter BLOB);
CREATE INDEX mail_by_person ON mail (person, exercise);
CREATE INDEX mail_queued ON mail (exercise) WHERE state = 'queued';
CREATE TABLE tokens (
    hash TEXT PRIMARY KEY, kind TEXT NOT NULL, holder TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, job TEXT NOT NULL, recorded TEXT NOT NULL, outcome TEXT);
-- `journal` has the rows as they were before and after, if the change can be taken back.
CREATE TABLE history (
    id INTEGER PRIMARY KEY AUTOINCREMENT, recorded TEXT NOT NULL, author TEXT NOT NULL,
    what TEXT NOT NULL, details TEXT NOT NULL DEFAULT '[]', journal TEXT, undone_by INTEGER);
{IDENTITIES}
"""
