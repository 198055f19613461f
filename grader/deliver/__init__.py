"""Getting results to their readers: gradebooks and mail."""
