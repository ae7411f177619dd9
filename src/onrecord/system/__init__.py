"""What any program needs of its machine: files, workers, progress and escaping."""
