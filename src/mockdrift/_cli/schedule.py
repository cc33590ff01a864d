"""`drift schedule`."""

import click


@click.command()
def schedule() -> None:
    """Print the CI jobs."""
    raise NotImplementedError
