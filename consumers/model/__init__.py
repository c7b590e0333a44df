"""A model with its place in the training stream, and its snapshots."""
