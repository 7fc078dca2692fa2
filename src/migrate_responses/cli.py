"""The command line. A hook starts it at every commit, so it imports only what a run needs."""

import sys
from pathlib import Path
from typing import Any

import click

from migrate_responses.config import SettingsError, check_name, load_settings
from migrate_responses.files.project import Project
from migrate_responses.migrate import migrate
from migrate_responses.outcome import FIXED_BY_WRITING, Outcome
from migrate_responses.report import FORMATS, Run, show
from migrate_responses.report.console import emit, is_terminal
from migrate_responses.report.progress import ProgressBar
from migrate_responses.report.safe import harmless, mask
from migrate_responses.settings import ASSUMPTIONS, DROPPABLE, ONLY

_OK, _CHECK_FAILED, _ERROR = 0, 1, 2
_SUBCOMMANDS = ("verify", "probe")
# The parameters that decide what is rewritten, which `verify` takes too.
_OF_A_MIGRATION = (
    "paths", "allow", "allow_host", "ignore_host", "drop",
    "only", "store", "whole_units", "exclude",
)  # fmt: skip


class _Main(click.Command):
    """Hands over to a subcommand if the first argument names one, and ends every command alike."""

    def make_context(
        self, info_name: str | None, args: list[str], parent: Any = None, **extra: Any
    ) -> click.Context:
        if not args or args[0] not in _SUBCOMMANDS:
            return super().make_context(info_name, args, parent, **extra)
        from migrate_responses.verify import commands

        command: click.Command = getattr(commands, args[0])
        if command is commands.verify:
            shared = [param for param in self.params if param.name in _OF_A_MIGRATION]
            command.params += [param for param in shared if param not in command.params]
        return command.make_context(f"{info_name} {args[0]}", args[1:], parent, **extra)

    def invoke(self, ctx: click.Context) -> None:
        try:
            status = click.Command.invoke(ctx.command, ctx)
        except SettingsError as error:
            raise click.UsageError(str(error), ctx) from error
        except click.ClickException:
            raise
        except KeyboardInterrupt:
            status = _fail("interrupted.")
        except OSError as error:
            status = _fail(str(error))
        except Exception:
            import traceback

            status = _fail(
                f"internal error. This is a bug; please report it.\n{traceback.format_exc()}"
            )
        sys.exit(status)


@click.command(
    cls=_Main,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 when the run worked, 1 when --check fails, 2 for an error.",
)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(True, readable=False))
@click.option("--write", is_flag=True, help="Apply the changes.")
@click.option(
    "--check",
    is_flag=True,
    help="Print no diff; exit 1 if a rewrite is pending, a call needs a person, "
    "a fault is found or a file cannot be analysed.",
)
@click.option(
    "--strict", is_flag=True, help="With --check: also fail for any other use of Chat Completions."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(FORMATS),
    default="text",
    help="Any but text is the only thing on standard output.",
)
@click.option(
    "--allow",
    metavar="NAME[,NAME]",
    multiple=True,
    help=f"Accept a named assumption: {', '.join(ASSUMPTIONS)}, or all.",
)
@click.option(
    "--allow-host", metavar="HOST", multiple=True, help="This third-party host serves /responses."
)
@click.option(
    "--ignore-host", metavar="HOST", multiple=True, help="No deployment uses this host any more."
)
@click.option(
    "--drop",
    metavar="PARAM[,PARAM]",
    multiple=True,
    help=f"Remove parameters that have no equivalent: {', '.join(DROPPABLE)}.",
)
@click.option("--only", type=click.Choice(ONLY), help="Migrate just the calls that pass tools.")
@click.option("--store", is_flag=True, help="Let responses be stored; add no store=False.")
@click.option(
    "--mark", is_flag=True, help="With --write: put a keep comment on each call that is left."
)
@click.option(
    "--whole-units",
    is_flag=True,
    help="Let a call under the PATHs take along the edits that it needs outside them.",
)
@click.option(
    "--exclude", metavar="GLOB", multiple=True, help="Leave out these files (.gitignore syntax)."
)
@click.option("--verbose", is_flag=True, help="Report every place and finding in full.")
@click.option("--explain", metavar="CODE", help="Say what a finding means, with an example.")
@click.version_option(package_name="migrate-responses", message="%(package)s %(version)s")
def main(
    paths: tuple[str, ...], write: bool, check: bool, form: str, explain: str | None, **options: Any
) -> int:
    """Move Python code from OpenAI Chat Completions to the Responses API.

    Without --write this is a preview: the diff goes to standard output and the report to
    standard error. PATH defaults to the working directory.

    \b
    Two more commands, each with its own --help:
      migrate-responses verify -- COMMAND       run it before and after, and compare
      migrate-responses probe URL --model NAME  see whether an endpoint serves Responses
    """
    if options["mark"] and not write:
        raise click.UsageError("--mark needs --write.")
    if explain is not None:
        _explain(explain)
        return _OK
    chosen = [Path(path) for path in paths or (".",)]
    given = {name.replace("_", "-"): value for name, value in options.items()}
    settings = load_settings(chosen, given)._replace(lists_tools=form == "json")
    project = Project(chosen, settings.exclude)
    run = Run(project.root, settings, _arguments(paths, given), write, check, options["verbose"])
    return _run(project, run, form)


def _run(project: Project, run: Run, form: str) -> int:
    for path in project.outside:
        _say(f"warning: {path} is a link that leaves the project, and is left out.")
    with ProgressBar(sys.stderr) as bar:
        outcome = migrate(project, run.settings, bar.update if is_terminal(sys.stderr) else None)
    if run.written and outcome.changes:
        from migrate_responses.files import writer

        try:
            writer.write(project.root, outcome.changes)
        except writer.WriteError as error:
            return _fail(str(error))
        left = (finding for finding in outcome.findings if finding.flag != FIXED_BY_WRITING)
        outcome = outcome._replace(findings=tuple(left))
    show(outcome, run, form)
    return exit_status(outcome, written=run.written, check=run.check, strict=run.settings.strict)


def _arguments(paths: tuple[str, ...], given: dict[str, Any]) -> tuple[str, ...]:
    """The arguments that preview the same run, for the commands that a report suggests."""
    words = [f"./{path}" if path[:1] == "-" or path in _SUBCOMMANDS else path for path in paths]
    for name, value in given.items():
        if value is True and name != "mark":
            words.append(f"--{name}")
        elif value and value is not True:
            for item in [value] if isinstance(value, str) else value:
                words += [f"--{name}", item]
    return tuple(words)


def exit_status(outcome: Outcome, *, written: bool, check: bool, strict: bool = False) -> int:
    codes = {finding.code for finding in outcome.findings}
    if "internal-error" in codes or "out-of-memory" in codes:
        return _ERROR
    left = (
        (bool(outcome.changes) and not written)
        or any(site.status == "manual" for site in outcome.sites)
        or any(finding.severity == "fault" for finding in outcome.findings)
        or "not-analysed" in codes
        or (strict and outcome.uses_chat)
    )
    return _CHECK_FAILED if check and left else _OK


def _explain(code: str) -> None:
    from migrate_responses.catalog import entries
    from migrate_responses.catalog.pages import explanation

    check_name("explain", code, sorted(entries()))
    emit(sys.stdout, explanation(entries()[code]))


def _fail(message: str) -> int:
    _say(f"error: {message}")
    return _ERROR


def _say(message: str) -> None:
    emit(sys.stderr, "".join(harmless(line) + "\n" for line in mask(message).splitlines()))
