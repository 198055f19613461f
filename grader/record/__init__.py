"""The SQLite files that hold a class's attempts, grades and mail log. All SQL is here."""
