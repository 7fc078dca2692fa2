"""Rewrite what a double answers: canned replies, chunks and tool calls."""
