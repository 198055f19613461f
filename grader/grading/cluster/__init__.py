"""Grades on the workers of a Dask cluster, which share no files with this machine.

A worker may join at any time. It gets a private copy of the exercise and its dataset through the
scheduler, checks their hash, and must give the reference full marks before it grades. The batch
stops if a worker cannot sandbox or fails the reference, or if its grader, Python or pytest differs
from ours by even one file or patch release.

If grading one submission ends in a fault three times, it gets `grader_error`, never a zero, and
the next batch tries again. When the batch ends or is killed, the workers stop their judges and
delete the exercise.
"""
