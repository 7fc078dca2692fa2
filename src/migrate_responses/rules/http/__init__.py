"""Posts to `/chat/completions` made with `requests` or `httpx`."""
