"""The corpus folder. No other package knows a path in it, but for `review` its own."""
