"""What all commands share: the program that they join, and how they print a result."""

import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer

app = typer.Typer(
    name="ntm-lab",
    help="A debugger and a laboratory for Neural Turing Machines.",
    add_completion=False,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
TaskFile = Annotated[
    str | None,
    typer.Option("--task", metavar="FILE.py:Class", help="Your own task. The file is run."),
]


def report(result: Mapping[str, Any], as_json: bool) -> None:
    """Print named values to standard output: one JSON object, or a line for each."""
    if as_json:
        print(json.dumps(result, ensure_ascii=False))
        return
    width = max(map(len, result))
    for name, value in result.items():
        print(
            f"{name:<{width}}  {value:.4g}"
            if isinstance(value, float)
            else f"{name:<{width}}  {value}"
        )
