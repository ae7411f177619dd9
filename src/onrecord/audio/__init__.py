"""Decoding, voice activity and exact slices of recordings."""
