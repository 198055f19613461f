"""What learning management systems hand out: rosters, gradebooks and bulk downloads."""
