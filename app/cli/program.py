"""The command line's front door: it finds the command, and turns bad input into one line."""

import sys
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path

import click

from app.catalogue import CATALOGUE
from app.cli.characters import printable
from app.version import VERSION
from engine.core.errors import InputError

OpenWindow = Callable[[Path | None], int]

BAD_INPUT = 2

# Commands are imported when called, so that none pays for another's start-up.
_TOOLS = {
    "show": "Show how a file is read as a spectrum",
    "examples": "List the worked examples, or run or save one",
    "run": "Run every analysis in a project",
}


def run(arguments: Sequence[str], open_window: OpenWindow) -> int:
    """Carry out a command line, and return its exit status."""
    try:
        status = _program.main(arguments, "fivesigma", standalone_mode=False, obj=open_window)
    except click.Abort:
        raise KeyboardInterrupt from None
    except (click.ClickException, InputError) as error:
        cause = error.format_message() if isinstance(error, click.ClickException) else str(error)
        print(printable(f"fivesigma: {cause}", sys.stderr), file=sys.stderr)
        return BAD_INPUT
    return int(status or 0)


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*CATALOGUE, *_TOOLS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in CATALOGUE:
            from app.cli.analysis import analysis_command

            return analysis_command(CATALOGUE[cmd_name])
        if cmd_name in _TOOLS:
            command: click.Command = import_module(f"app.cli.{cmd_name}").command
            return command
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        word, commands = args[0], self.list_commands(ctx)
        if word in commands or word.startswith("-"):
            return super().resolve_command(ctx, args)
        if not _is_file(word):
            close = get_close_matches(word, commands, 1)
            hint = f"did you mean {close[0]!r}?" if close else "see 'fivesigma --help'"
            raise InputError(f"{word!r} is neither a command nor a file; {hint}")
        if args[1:]:
            raise InputError(
                f"the window opens one file and takes no options, but {args[1]!r} follows it;"
                " for the command line, put a command first: fivesigma scan FILE"
            )
        return word, click.Command(word, callback=lambda: ctx.obj(Path(word))), []

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Analyses"):
            formatter.write_dl([(kind, entry.title) for kind, entry in CATALOGUE.items()])
        with formatter.section("Other commands"):
            formatter.write_dl(list(_TOOLS.items()))


def _is_file(word: str) -> bool:
    try:
        return Path(word).is_file()
    except OSError:  # too long for a name, or in a folder that is closed to us
        return False


@click.group(
    cls=_Program,
    invoke_without_command=True,
    subcommand_metavar="[FILE | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, message="FiveSigma %(version)s")
@click.pass_context
def _program(context: click.Context) -> int:
    """How significant is a count or a bump in a spectrum, and can it be believed?

    With no command it opens the window, on the spectrum or project FILE if one is given.
    'fivesigma COMMAND --help' lists a command's options.
    """
    return 0 if context.invoked_subcommand else int(context.obj(None))
