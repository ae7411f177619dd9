"""Self-training: the corpus teaches a listener of its own."""
