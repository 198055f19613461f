"""The robot's inbox: making it, and taking work from it.

The robot reads no file that belongs to another student, and never runs Git. Each repository's
`pre-receive` hook runs as the student and saves the pushed commit as a zip in `pushes/`, so
nothing in a repository's configuration can reach the robot.
"""
