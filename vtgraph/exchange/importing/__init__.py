"""Importing TreeIndex files and TRM4 stores."""
