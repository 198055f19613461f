"""The bridge over which checks and tests use the student's objects, and lend their own.

It carries callbacks back. What student code may do with a test's objects is an allow-list, in
`lending.py`. An operation hands a test's value to an answer only at a place where it does so with
the reference too; elsewhere the judge works on the answer's plain data. Messages take time, so
that is taken off the student's clock. It has its own limits: three times a call's, and twice a
submission's.
"""
