"""The former home of `queries.doubles.sees_arguments`."""

from migrate_responses.queries.doubles import sees_arguments

__all__ = ["sees_arguments"]
