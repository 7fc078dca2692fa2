"""Calls of the SDK before 1.0."""

from migrate_responses.engine.site import Route, Site


class _Site(Site):
    pass


ROUTE = Route("legacy", _Site, "openai", rules={}, discover=lambda *_: [])
