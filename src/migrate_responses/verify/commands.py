"""The `verify` and `probe` commands. Each gives its exit status."""

import contextlib
import os
import select
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from migrate_responses.config import load_settings
from migrate_responses.files.project import Project
from migrate_responses.report.console import emit, is_terminal
from migrate_responses.report.terminal import print_lines
from migrate_responses.verify import report, shadow
from migrate_responses.verify.probe import checks
from migrate_responses.verify.probe import report as probe_report
from migrate_responses.verify.probe.target import BadTarget, target
from migrate_responses.verify.revision import RevisionError
from migrate_responses.verify.runs import CannotStart

_Function = Callable[..., Any]
_MOST_INPUT = 2**24  # bytes
_INPUT_SECONDS = 0.5
_HELP = {"help_option_names": ["-h", "--help"]}
_format = click.option("--format", "form", type=click.Choice(["text", "json"]), default="text")


def _timeout(default: int, meaning: str) -> Callable[[_Function], _Function]:
    seconds = click.FloatRange(0, 10**6, min_open=True)
    return click.option(
        "--timeout",
        metavar="SECONDS",
        type=seconds,
        default=default,
        show_default=True,
        help=meaning,
    )


class _RunsACommand(click.Command):
    """What follows `--` is the user's command, and not more PATHs."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        command, wants_help = args[end + 1 :], {"-h", "--help"} & set(args[:end])
        if not command and not wants_help:
            example = f"{ctx.command_path} -- python main.py"
            raise click.UsageError(f"Give the command to run after --, as in: {example}", ctx)
        rest = super().parse_args(ctx, args[:end])
        ctx.params["command"] = command
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND..."]


@click.command(
    cls=_RunsACommand,
    context_settings=_HELP,
    epilog="Exit status: 0 when nothing differs and a migrated call was reached, otherwise 1; "
    "2 for an error.",
)
@click.option("--against", metavar="REV", help="Compare this git revision with the files on disk.")
@click.option("--live", is_flag=True, help="Use the real endpoint and your key. This costs money.")
@click.option("--reply", metavar="TEXT", help="What the simulated model says.")
@click.option(
    "--old-venv",
    metavar="FOLDER",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The environment for the old program, if it needs an older SDK.",
)
@_timeout(120, "The time limit of each run.")
@_format
def verify(
    paths: tuple[str, ...],
    command: list[str],
    against: str | None,
    live: bool,
    reply: str | None,
    old_venv: Path | None,
    timeout: float,
    form: str,
    **options: Any,
) -> int:
    """Run COMMAND before and after the migration, and compare what it asks and does.

    COMMAND runs several times, in a copy of the project, against a simulated model: no key is
    needed, and connections beyond loopback are refused. The project is not changed.
    """
    if live and reply:
        raise click.UsageError("--reply is for the simulated model, not for --live.")
    chosen = [Path(path) for path in paths or (".",)]
    given = {name.replace("_", "-"): value for name, value in options.items()}
    settings = load_settings(chosen, given)._replace(lists_tools=False)
    project = Project(chosen, settings.exclude)
    model = "the real endpoint, with the network open" if live else "a simulated model, offline"
    _say(f"Running `{shlex.join(command)}` several times in a copy of the project, on {model}.")
    plan = shadow.Plan(command, against, live, timeout, reply, old_venv, _redirected_input())
    try:
        with _ending_as_interrupt(), _Progress() as progress:
            result = shadow.verify(project, settings, plan, progress.show)
    except RevisionError as error:
        raise click.UsageError(report.safe(f"--against: {error}")) from error
    except CannotStart as error:
        raise click.UsageError(report.safe(str(error))) from error
    if form == "json":
        emit(sys.stdout, report.as_json(result, project.root))
    else:
        _say("")
        print_lines(sys.stdout, report.lines(result, project.root))
    return int(not result.passed)


@click.command(
    context_settings=_HELP,
    epilog="Exit status: 0 when the endpoint gets everything right, otherwise 1; 2 for an error.",
)
@click.argument("url")
@click.option("--model", metavar="MODEL", required=True, help="On Azure, the deployment.")
@click.option("--key-env", metavar="NAME", help="The environment variable that holds the key.")
@_timeout(60, "The time limit of each request.")
@_format
def probe(url: str, model: str, key_env: str | None, timeout: float, form: str) -> int:
    """Send a few tiny requests, to see whether the endpoint at URL serves Responses.

    URL is the client's base URL. OPENAI_API_KEY goes only to OpenAI's host or that of
    OPENAI_BASE_URL; any other gets the key that --key-env names, or none.
    """
    try:
        chosen = target(url, model, key_env, os.environ)
    except BadTarget as error:
        raise click.UsageError(str(error)) from error
    with _Progress() as progress:
        findings = checks.probe(chosen, timeout, progress.show)
    if form == "json":
        emit(sys.stdout, probe_report.as_json(chosen, findings))
    else:
        print_lines(sys.stdout, probe_report.lines(chosen, findings))
    return int(not findings.passed)


def _redirected_input() -> bytes:
    """What a file or a pipe holds for the command. A pipe that stays open and silent has none."""
    typed = bytearray()
    with contextlib.suppress(AttributeError, OSError, ValueError):  # there is no standard input
        source = sys.stdin.fileno()
        while not os.isatty(source) and len(typed) < _MOST_INPUT:
            is_ready = sys.stdin.seekable() or select.select([source], [], [], _INPUT_SECONDS)[0]
            if not (is_ready and (part := os.read(source, 2**16))):
                break
            typed += part
    return bytes(typed)


class _Progress(contextlib.AbstractContextManager["_Progress"]):
    """One line that is redrawn on a terminal, and a line for each step in a log."""

    _drawn = 0

    def show(self, step: str) -> None:
        if is_terminal(sys.stderr):
            self._drawn = max(self._drawn, len(step))
            emit(sys.stderr, "\r" + step.ljust(self._drawn))
        else:
            _say(step)

    def __exit__(self, *_: object) -> None:
        if self._drawn:
            emit(sys.stderr, f"\r{' ' * self._drawn}\r")


@contextlib.contextmanager
def _ending_as_interrupt() -> Iterator[None]:
    """Let a request to end stop the command and remove the copy, as Ctrl-C does."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _say(line: str) -> None:
    emit(sys.stderr, report.safe(line) + "\n")
