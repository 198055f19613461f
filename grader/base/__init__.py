"""What every other package needs: errors, text, files, format versions and times."""
