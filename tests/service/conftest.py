from mailserver import smtp  # noqa: F401
