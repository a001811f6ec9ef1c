"""Cards, nodes, ids and spans: plain data, no I/O."""
