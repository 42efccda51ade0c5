"""One training loop for every network, over seeds and devices, with checkpoints."""
