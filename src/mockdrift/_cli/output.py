"""Writing to standard output."""

import os

import click


def show(text: str) -> None:
    """Print text that ends in a newline: in colour on a terminal, unless the environment says."""
    colour = (
        False if os.environ.get("NO_COLOR") else True if os.environ.get("FORCE_COLOR") else None
    )
    click.echo(text, nl=False, color=colour)
