"""The rules in force: from course.toml and flags into the record, and back into the file."""
