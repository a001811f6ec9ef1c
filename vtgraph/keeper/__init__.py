"""The keeper is a library's background process, which owns Neo4j and keeps query models loaded."""
