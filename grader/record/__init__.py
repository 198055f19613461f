"""The term's record: one SQLite file, its backups and its ledger. All SQL is here."""
