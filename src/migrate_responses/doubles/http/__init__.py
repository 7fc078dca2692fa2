"""Doubles of a raw HTTP post: patches of `requests` or `httpx`, and the JSON that they answer."""
