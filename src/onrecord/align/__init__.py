"""Forced alignment and word boundaries."""
