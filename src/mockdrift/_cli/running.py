"""From arguments to an exit code, whatever goes wrong."""

import os
import sys
import traceback

import click

from mockdrift._cli.commands import drift
from mockdrift._cli.console import Exit
from mockdrift._reports.terminal import inert
from mockdrift.errors import MockdriftError


def run(args: list[str]) -> int:
    """Run a command and return its exit code. click would give 1, our "drift", for any mishap."""
    try:
        if not args:  # Before 8.2, click would exit 0.
            click.echo(drift.make_context("drift", [], resilient_parsing=True).get_help(), err=True)
            return Exit.BAD_INPUT
        with drift.make_context("drift", args) as context:
            return int(drift.invoke(context) or Exit.CLEAN)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return Exit.BAD_INPUT
    except MockdriftError as error:
        click.echo(f"{click.style('Error:', fg='red', bold=True)} {inert(str(error))}", err=True)
        return Exit.BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.BROKEN_PIPE
    except KeyboardInterrupt:
        click.echo("Interrupted.", err=True)
        return Exit.INTERRUPTED
    except OSError as error:
        click.echo(f"Error: {inert(str(error))}", err=True)
        return Exit.UNVERIFIED
    except Exception as error:
        # Only the frames and the type: an exception's text may quote a secret.
        frames = "".join(traceback.format_tb(error.__traceback__))
        plea = f"mockdrift crashed with {type(error).__name__}. Please report this bug."
        click.echo(frames + plea, err=True)
        return Exit.UNVERIFIED
