"""Where a probe's requests go, and with which key."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from migrate_responses.sdk import providers

_ROUTE = re.compile(r"(/deployments/[^/]+)?(/chat/completions|/responses)?$")


class BadTarget(Exception):
    pass


class Target(NamedTuple):
    url: str  # of /responses
    host: str
    model: str
    key: str
    key_name: str | None  # the variable that the key came from

    @property
    def headers(self) -> dict[str, str]:
        if not self.key:
            return {}
        if providers.matches(self.host, providers.AZURE_HOSTS) and self.key.count(".") != 2:
            return {"api-key": self.key}  # a token from Entra has dots, and is a bearer token
        return {"authorization": f"Bearer {self.key}"}


def target(url: str, model: str, key_env: str | None, environment: Mapping[str, str]) -> Target:
    """`url` is a client's base URL, or the URL of one of its routes."""
    address = _split(url)
    if address is None:
        raise BadTarget("URL must be a base URL, such as https://gateway.example/v1.")
    if "@" in address.netloc:
        raise BadTarget("URL must not hold a user or a password; use --key-env.")
    if key_env and not environment.get(key_env, "").strip():
        raise BadTarget("--key-env must name an environment variable that holds the key.")
    if not key_env and _may_have_openais_key(address, environment):
        key_env = "OPENAI_API_KEY"
    key = environment.get(key_env or "", "").strip()
    host = address.hostname or ""
    path = _ROUTE.sub("", address.path.rstrip("/"), count=1)
    if "api-version=" in address.query:
        path = path or "/openai"
    elif providers.matches(host, providers.AZURE_HOSTS) and path in ("", "/openai"):
        path = "/openai/v1"
    elif providers.matches(host, providers.OPENAI_HOSTS):
        path = path or "/v1"
    responses = address._replace(path=f"{path}/responses", fragment="").geturl()
    return Target(responses, host, model, key, key_env if key else None)


def _may_have_openais_key(address: SplitResult, environment: Mapping[str, str]) -> bool:
    if address.scheme == "https" and providers.matches(_server(address)[1], providers.OPENAI_HOSTS):
        return True
    configured = _split(environment.get("OPENAI_BASE_URL", ""))
    return configured is not None and _server(configured) == _server(address)


def _server(address: SplitResult) -> tuple[str, str, int]:
    usual_port = 443 if address.scheme == "https" else 80
    return address.scheme, address.hostname or "", address.port or usual_port


def _split(url: str) -> SplitResult | None:
    try:
        address = urlsplit(url)
        scheme, host, _ = _server(address)
    except ValueError:
        return None
    return address if scheme in ("http", "https") and host else None
