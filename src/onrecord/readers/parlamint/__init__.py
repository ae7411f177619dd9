"""ParlaMint, versions 2 to 5: TEI, plain or annotated, and the text plus TSV form."""
