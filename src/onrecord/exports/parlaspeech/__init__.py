"""The releases of ParlaSpeech."""
