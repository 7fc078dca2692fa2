"""Posts to `/chat/completions` made with `requests` or `httpx`."""

from migrate_responses.doubles.http.rule import doubles
from migrate_responses.engine.site import Route
from migrate_responses.rules.common import keep_comments
from migrate_responses.rules.http import posts, reply, request

ROUTE = Route(
    name="http",
    site_type=posts.Post,
    package=None,
    rules={"in-place": (keep_comments.kept, request.endpoint, doubles, request.body, reply.reply)},
    discover=posts.discover,
    overlooked=posts.unfollowed,
)
