"""A module for each page, with the requests that it makes."""
