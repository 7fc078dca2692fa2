"""Libraries with a switch between the two APIs."""

from migrate_responses.engine.site import Route, Site


class _Site(Site):
    pass


ROUTE = Route("switches", _Site, "openai-agents", rules={}, discover=lambda *_: [])
