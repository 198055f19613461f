"""The feedback robot: it grades and mails work as it arrives in an inbox."""
