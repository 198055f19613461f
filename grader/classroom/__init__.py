"""One class on one exercise: enrol, hand in, grade, adjust, publish, export and mail.

`grader batch`, the robot and the other instructors' commands all go through this package.
"""
