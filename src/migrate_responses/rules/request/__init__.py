"""Rules for what a call sends, apart from its messages."""
