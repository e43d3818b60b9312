"""Published results as data: what to train, what to measure, and the printed figure."""
