"""Neo4j: the local server, the driver, queries, migrations and leases; and the frame files."""
