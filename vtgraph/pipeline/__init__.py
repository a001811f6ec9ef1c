"""Running the stages: for `add`, to predict what it will take, and over a cluster."""
