"""Facts about the two APIs, their SDK and its hosts, as tables."""
