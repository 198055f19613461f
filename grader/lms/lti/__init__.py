"""LTI 1.3: the messages and services by which an LMS and the site talk to each other."""
