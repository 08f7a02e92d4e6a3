"""The rnnport command. Command modules import the heavy libraries only when they run."""

import gc
import io
import sys
import warnings
from functools import partial
from importlib import import_module

import click

COMMANDS = ["lab", "validate", "data", "train", "predict"]

# What the library raises for input that it refuses. Anything else is a bug and keeps its traceback.
USER_ERRORS = (ValueError, OSError, ImportError, NotImplementedError)


def printable(text: str) -> str:
    """Escape control characters, so that a name from a file cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


class Failure(click.ClickException):
    """An error shown without a traceback."""

    def __init__(self, message: str, exit_code: int = 1) -> None:
        super().__init__(printable(message))
        self.exit_code = exit_code  # type: ignore[misc]


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except click.UsageError as error:
            path = (error.ctx or ctx).command_path
            raise Failure(f"{error.format_message()}\nSee '{path} --help'.", 2) from None
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as head, has gone
        except MemoryError as error:
            raise Failure(f"not enough memory: {error}") from None
        except USER_ERRORS as error:
            if isinstance(error, OSError) and error.filename:
                raise Failure(f"{error.filename}: {error.strerror}") from None
            raise Failure(str(error)) from None


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(printable(f"Warning: {message}"), err=True)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rnnport", prog_name="rnnport")
def main() -> None:
    """Neural networks from R, with R's own numbers. Open R's files, serve its models, or train.

    \b
    Example:
      rnnport lab
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # whose encoding may lack a name's letters
            stream.reconfigure(errors="backslashreplace")
    # Importing and reading rows make millions of objects, but hardly a cycle to collect.
    click.get_current_context().call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(500_000)
