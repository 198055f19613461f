"""Reads and writes the files of learning management systems (LMSs), such as Canvas."""
