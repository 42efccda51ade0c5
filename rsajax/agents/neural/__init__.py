"""The networks with their weights, as listeners and speakers."""
