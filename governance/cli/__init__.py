"""The command line. A command imports what it needs when it runs, so that --help answers at once."""

import sys
import traceback

import typer

from governance.cli import audit, committee, prepare, run, thresholds
from governance.cli.common import NoGoExit
from governance.cli.process import command_process
from governance.errors import InputError
from governance.formatting import printable
from governance.outputs import system_faults_as_input_errors
from governance.version import __version__

app = typer.Typer(
    name="governance",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=(
        "Exit codes: 0 go, or go with conditions; 1 no-go; 2 bad input, nothing decided; 3 a fault of ours."
    ),
)
for _command in (
    run.demo,
    prepare.init,
    prepare.power,
    thresholds.thresholds,
    run.validate,
    prepare.train,
    run.score,
    run.errors,
    audit.render,
    audit.verify,
    committee.assess,
    committee.signoff,
    committee.package,
    audit.history,
    prepare.metrics,
    prepare.checks,
    prepare.schema,
):
    app.command()(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"governance {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", is_eager=True, callback=_show_version, help="Show the version."
    ),
) -> None:
    """Decide whether a rare-event classifier may be released, and prove it.

    Start with `governance demo`, or with `governance init HOLDOUT` for your own data.
    """


def main() -> None:
    """Run a command. Only a decision or a failed verification may end in exit code 1."""
    with command_process():
        code = _run()
    sys.exit(code)


def _run() -> int:
    try:
        with system_faults_as_input_errors():
            app(prog_name="governance")
    except NoGoExit:
        return 1
    except InputError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BaseException as error:  # a panic in a Rust library is not an Exception
        if isinstance(error, SystemExit) and error.code in (0, 2, 130):  # Typer's own
            return int(error.code)
        print(printable(traceback.format_exc()), file=sys.stderr)
        print("This is a fault in governance, and nothing was decided. Please report it.", file=sys.stderr)
        return 3
    return 0
