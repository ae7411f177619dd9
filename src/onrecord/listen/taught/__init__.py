"""A listener that the corpus teaches: CTC heads on a frozen Whisper encoder."""
