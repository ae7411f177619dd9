"""Runs the stages over a corpus folder. Start reading at `building`."""
