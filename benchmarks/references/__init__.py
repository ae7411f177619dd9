"""The matchers of three published corpora, written from their descriptions, for comparison.

Each is handed one recording's words and its own record, and returns the spans that it matched.
"""

from references import eduskunta, knesset, parlaspeech

MATCHERS = {
    "Eduskunta": eduskunta.match,
    "ParlaSpeech": parlaspeech.match,
    "Knesset": knesset.match,
}
