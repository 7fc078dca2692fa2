"""LangChain's chat models for OpenAI."""

from migrate_responses.engine.site import Route, Site


class _Site(Site):
    pass


ROUTE = Route("langchain", _Site, "langchain-openai", rules={}, discover=lambda *_: [])
