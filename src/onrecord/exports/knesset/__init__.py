"""A release like ivrit.ai's Knesset committees: a folder for each sitting."""
