"""Edits that rules of several folders share."""
