"""Answering questions: the tree as tools, evidence, and citations that code has checked."""
