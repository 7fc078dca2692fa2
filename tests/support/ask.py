"""The simulation's readers of requests, for tests that compare two bodies."""

from migrate_responses.verify.model.ask import read_chat, read_responses

__all__ = ["read_chat", "read_responses"]
