"""The file formats that are imported or exported, a module for each."""
