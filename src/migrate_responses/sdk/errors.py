"""The exception classes of Python, openai and pydantic, and which of them catches which."""

import builtins

LENGTH = "openai.LengthFinishReasonError"
CONTENT_FILTER = "openai.ContentFilterFinishReasonError"
VALIDATION = "pydantic.ValidationError"
JSON = "json.JSONDecodeError"
OF_A_LIBRARY = "<unknown>"  # what unseen code raises for an argument of the wrong type

_SUBCLASSES = {
    "Exception": "openai.OpenAIError",
    "ValueError": f"{VALIDATION} {JSON}",
    "openai.OpenAIError": f"openai.APIError {LENGTH} {CONTENT_FILTER}",
    "openai.APIError": "openai.APIStatusError openai.APIConnectionError"
    " openai.APIResponseValidationError",
    "openai.APIConnectionError": "openai.APITimeoutError",
    "openai.APIStatusError": "openai.BadRequestError openai.AuthenticationError"
    " openai.PermissionDeniedError openai.NotFoundError openai.ConflictError"
    " openai.UnprocessableEntityError openai.RateLimitError openai.InternalServerError",
}
_BASE = {name: base for base, names in _SUBCLASSES.items() for name in names.split()}


def public_name(path: str) -> str:
    """One name for a class, however it is imported: `openai._exceptions.X` is `openai.X`."""
    package, name = path.partition(".")[0], path.rpartition(".")[2]
    if package == "builtins":
        return name
    short = f"{package.removesuffix('_core')}.{name}"
    return short if short in _BASE else path


def is_known(name: str) -> bool:
    return name in _BASE or _built_in(name) is not None


def may_be_a_librarys(name: str) -> bool:
    """Whether unseen code may raise this class for an argument of the wrong type."""
    return name in ("TypeError", "AttributeError", "ValueError", VALIDATION) or not is_known(name)


def lineage(name: str) -> list[str]:
    """The class and its bases. One that is not known is taken to derive from `Exception`."""
    if built_in := _built_in(name):
        return [each.__name__ for each in built_in.__mro__ if each is not object]
    return [name, *lineage(_BASE.get(name, "Exception"))]


def _built_in(name: str) -> type[BaseException] | None:
    found = getattr(builtins, name, None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None
