"""Scores of search and of answers, on labelled queries and questions."""
