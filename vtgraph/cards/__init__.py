"""Cards: which are due, writing them with or without a model, checking them, and storing them."""
