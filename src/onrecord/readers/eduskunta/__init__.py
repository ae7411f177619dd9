"""Eduskunta: the minutes (PTK) as XML or as the webcast's JSON, and the API's speeches."""
