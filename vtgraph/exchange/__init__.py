"""What goes in and out of a library as files: backups, imports, exports and clips."""
