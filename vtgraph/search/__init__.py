"""Finding moments: channels, their fusion, and hits."""
