"""What every other package needs: errors, files, format versions and times."""
