"""Where a value can come from and where it can go. Knows Python, and nothing of OpenAI."""
