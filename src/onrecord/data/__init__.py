"""The types that stages hand to each other. Positions are samples at 16 kHz."""
