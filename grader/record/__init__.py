"""The SQLite file that holds one class's attempts, grades and mail log. All SQL is here."""
