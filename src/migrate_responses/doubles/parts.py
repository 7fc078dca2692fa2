"""The former home of `queries.result_uses`."""

from migrate_responses.queries.result_uses import arrivals, of

__all__ = ["arrivals", "of"]
