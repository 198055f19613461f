"""One submission's time in the judge: its student process, its clock and its errors."""
