"""Posts to `/chat/completions` made with `requests` or `httpx`."""

from migrate_responses.engine.site import Route
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.http import posts, reply, request

ROUTE = Route(
    name="http",
    site_type=posts.Post,
    package=None,
    rules={
        "in-place": (keep_comments.kept, request.endpoint, request.body, reply.reply, request.stubs)
    },
    discover=posts.discover,
    overlooked=posts.unfollowed,
)
