"""The bridge over which checks and tests use the student's objects, and lend their own."""
