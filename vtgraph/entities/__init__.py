"""The knowledge graph: mentions in events, the names they use, and entities derived from both."""
