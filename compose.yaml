# A Neo4j for several machines to share. docs/cluster.md says how to use and size it.
services:
  neo4j:
    image: neo4j:2026.10.2
    restart: unless-stopped
    stop_grace_period: 2m
    ports:
      - "${NEO4J_ADDRESS:-127.0.0.1}:7687:7687"
      - "127.0.0.1:7474:7474"
    environment:
      NEO4J_AUTH: "neo4j/${VTGRAPH_NEO4J_PASSWORD:?choose a password}"
      NEO4J_server_memory_heap_max__size: "${NEO4J_HEAP:-4g}"
      NEO4J_server_memory_pagecache_size: "${NEO4J_PAGE_CACHE:-8g}"
      NEO4J_db_checkpoint_interval_time: 30s
      NEO4J_internal_dbms_index_vector_standard__merge__factor: 10
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
    volumes:
      - data:/data
volumes:
  data:
