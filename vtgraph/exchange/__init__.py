"""What goes in and out of a library as files: clips, labelled queries and their scores."""
