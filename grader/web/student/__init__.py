"""What students see. No address here names a student: it is always whoever is signed in."""
