"""The objects within a result of the SDK before 1.0, each of which was also a dict.

A kind maps its keys to the kind of what they hold; None is plain data, and `[kind]` a list.
"""


def _plain(names: str) -> dict[str, str | None]:
    return dict.fromkeys(names.split())


_CATEGORIES = _plain(
    "hate hate/threatening harassment harassment/threatening self-harm self-harm/intent"
    " self-harm/instructions sexual sexual/minors violence violence/graphic illicit illicit/violent"
)
_SAID = {**_plain("role content refusal"), "function_call": "function", "tool_calls": "[call]"}
_FRAGMENTS = {"function_call": "function fragment", "tool_calls": "[call fragment]"}

FIELDS: dict[str, dict[str, str | None]] = {
    # A whole reply, or one chunk of a stream.
    "reply": {
        **_plain("id object created model system_fingerprint"),
        "choices": "[choice]",
        "usage": "usage",
    },
    "choice": {**_plain("index finish_reason text"), "message": "message", "delta": "delta"},
    "message": _SAID,
    "call": {**_plain("id type"), "function": "function"},
    "function": _plain("name arguments"),
    "delta": {**_SAID, **_FRAGMENTS},
    "call fragment": {**_plain("index id type"), "function": "function fragment"},
    "function fragment": _plain("name arguments"),
    "usage": _plain("prompt_tokens completion_tokens total_tokens"),
    "embeddings": {**_plain("object model"), "data": "[embedding]", "usage": "usage"},
    "embedding": _plain("object index embedding"),
    "moderations": {**_plain("id model"), "results": "[moderation]"},
    "moderation": {"flagged": None, "categories": "categories", "category_scores": "categories"},
    "categories": _CATEGORIES,
    "images": {"created": None, "data": "[image]"},
    "image": _plain("url b64_json revised_prompt"),
    "models": {"object": None, "data": "[model]"},
    "model": _plain("id object created owned_by"),
    "transcript": {**_plain("text language duration"), "segments": "[segment]"},
    "segment": _plain("id start end text tokens avg_logprob no_speech_prob"),
}

# The keys that the server leaves out at times. The current SDK has None for those.
OPTIONAL = {
    "message": ("function_call", "tool_calls"),
    "delta": tuple(FIELDS["delta"]),
    "call fragment": ("id", "type", "function"),
    "function fragment": ("name", "arguments"),
    "image": tuple(FIELDS["image"]),
}
# A choice has just one of these, by its endpoint and by whether it is streamed.
CONTENTS = ("text", "message", "delta")

DUMPS = ("to_dict", "to_dict_recursive")
DICT_METHODS = ("get", "items", "keys", "values", "copy", "pop", "update", "setdefault")


def is_list(kind: str) -> bool:
    return kind.startswith("[")


def holds_objects(kind: str) -> bool:
    return is_list(kind) or any(FIELDS[kind].values())


def is_optional(kind: str, key: object) -> bool:
    return key in OPTIONAL.get(kind, ())


def attribute(key: str) -> str:
    """`self-harm/intent` is `self_harm_intent`."""
    return key.replace("-", "_").replace("/", "_")
