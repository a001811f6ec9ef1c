"""One background process for each library: it owns Neo4j and keeps the query models warm."""
