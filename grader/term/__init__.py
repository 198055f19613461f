"""Several exercises together: accommodations, the gradebook, the term page and look-alikes."""
