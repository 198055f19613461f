"""Running ordinary pytest, unittest and doctest suites in the judge, on code in the sandbox."""
