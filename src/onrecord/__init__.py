"""Turn long recordings and their official records into word-aligned speech corpora."""
