"""The command line's verbs and options. Nothing heavy is imported here, so `--help` is quick."""

import contextlib
import functools
import gc
import inspect
import logging
import os
import pkgutil
import sys
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer import Argument, Option

from neurogeny import __version__
from neurogeny.commands.program import Flag, Program, RunOptions
from neurogeny.errors import NeurogenyError
from neurogeny.streams import outlast_readers
from neurogeny.values import as_path


def _verb(name: str) -> Callable[..., None]:
    return pkgutil.resolve_name(f"neurogeny.commands.{name}")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"neurogeny {__version__}")
        raise typer.Exit


def _whole_number(least: int, most: int = 10**100) -> Callable[[str], int]:
    def parse(text: str) -> int:
        with contextlib.suppress(ArithmeticError):
            number = Decimal(text)  # A float would round a long one.
            if least <= number <= most and number == number.to_integral():
                return int(number)
        limit = "up" if most > 10**20 else f"to {most:,}"
        raise typer.BadParameter(f"{text} is not a whole number from {least} {limit}")

    return parse


def _with_flags(flags: tuple[Flag, ...]) -> Callable[[Any], Any]:
    """Put a program's own options in place of a verb's `**flags`. typer reads them from the signature."""

    def declare(verb: Any) -> Any:
        *parameters, _ = inspect.signature(verb).parameters.values()
        for name, metavar, text, is_count in flags:
            option = Option(None, metavar=metavar, help=text, parser=_whole_number(1) if is_count else str)
            option, kind = (option, str) if metavar else (Option(None, f"--{name}", help=text), bool)
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind))
        verb.__signature__ = inspect.Signature(parameters)
        return verb

    return declare


def make_app(program: Program) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
    unit: Any = program.unit
    # These depend on the program, so they are defaults: an annotation can name only what the module defines.
    until_option: Any = Option(
        None, f"--{unit}s", parser=_whole_number(0, 10**11), metavar="N", help=f"The {unit} to stop at."
    )
    at_option: Any = Option(
        None, "--at", parser=_whole_number(0), metavar=unit.upper(), help=f"A past {unit}; by default the latest."
    )
    what_argument: Any = Argument(metavar="WHAT", help=f"{program.exports}.")
    workers_option: Any = Option(None, parser=_whole_number(1, 4096), metavar="N", help="Cores to use; by default all.")
    scheduler_option: Any = Option(None, metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
    run_scheduler: Any = Option(None, metavar="ADDRESS", help=scheduler_option.help, hidden=not program.distributes)

    def command(verb: Any) -> Any:
        """Add a verb, with `--plugins` if the program has that."""
        if "read_plugins" not in program.parts:
            return app.command()(verb)

        @functools.wraps(verb)
        def with_plugins(plugin_files: list[Path] | None, **options: Any) -> None:
            nonlocal program
            program = program._replace(plugin_files=tuple(map(as_path, plugin_files or ())))
            verb(**options)

        option = Option(None, "--plugins", metavar="FILE.py", help="Run this Python file, and use its plugins.")
        added = inspect.Parameter("plugin_files", inspect.Parameter.KEYWORD_ONLY, default=option, annotation=list[Path])
        cast(Any, with_plugins).__signature__ = inspect.Signature([*inspect.signature(verb).parameters.values(), added])
        return app.command()(with_plugins)

    @app.callback(help=program.summary)
    def options(
        version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
    ) -> None:
        pass

    @command
    def run(
        scenario: _OptionalScenario = None,
        out: Annotated[
            Path | None, Option(parser=as_path, metavar="RUN", help="A new folder; by default one under runs/.")
        ] = None,
        until: int | None = until_option,
        duration: _Duration = None,
        seed: _Seed = None,
        assignments: _Assignments = None,
        view: _View = False,
        workers: int | None = workers_option,
        scheduler: str | None = run_scheduler,
    ) -> None:
        """Start a run. Ctrl-C saves and stops it."""
        _verb("running:run")(
            program, scenario, out, seed, assignments, RunOptions(until, duration, view, workers, scheduler)
        )

    @command
    def resume(
        run: _Run,
        until: int | None = until_option,
        duration: _Duration = None,
        view: _View = False,
        workers: int | None = workers_option,
        scheduler: str | None = run_scheduler,
    ) -> None:
        """Go on with a run, exactly as if it had never stopped."""
        _verb("running:resume")(program, run, RunOptions(until, duration, view, workers, scheduler))

    @command
    def fork(
        run: _Run,
        out: Annotated[Path, Option(parser=as_path, metavar="RUN2", help="A new folder.")],
        at: int | None = at_option,
        until: int | None = until_option,
        duration: _Duration = None,
        seed: _Seed = None,
        assignments: _Assignments = None,
        view: _View = False,
        workers: int | None = workers_option,
        scheduler: str | None = run_scheduler,
        new_code: Annotated[bool, Option("--new-code", help="Go on although a plugin now acts differently.")] = False,
    ) -> None:
        """Branch off a run, with a new seed or other settings."""
        _verb("running:fork")(
            program, run, out, at, seed, assignments, new_code, RunOptions(until, duration, view, workers, scheduler)
        )

    @command
    def sweep(
        scenario: _Scenario,
        out: Annotated[Path, Option(parser=as_path, metavar="DIR", help="The folder for all of its runs.")],
        until: int | None = until_option,
        seed: _Seed = None,
        assignments: _Assignments = None,
        workers: int | None = workers_option,
        scheduler: str | None = scheduler_option,
        index: Annotated[
            int | None, Option(parser=_whole_number(0), metavar="I", help="Run only this cell, counting from 0.")
        ] = None,
    ) -> None:
        """Run replicates of a grid of settings. Repeat it to finish."""
        _verb("sweeping:sweep")(program, scenario, out, seed, assignments, until, workers, scheduler, index)

    @command
    def status(run: _Run, as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> None:
        """Say how a run or a sweep stands."""
        _verb("reading:status")(program, run, as_json)

    @command
    @_with_flags(program.export_flags)
    def export(
        run: _Run,
        what: str = what_argument,
        out: Path = Option(parser=as_path, metavar="FILE", help="Its extension decides the format."),  # noqa: B008
        at: int | None = at_option,
        **flags: Any,
    ) -> None:
        """Write a table, a graph, a picture or genotypes."""
        _verb("reading:export")(program, run, what, out, at, **flags)

    @command
    @_with_flags(program.report_flags)
    def report(
        run: _Run,
        out: Annotated[
            Path | None, Option(parser=as_path, metavar="FILE.html", help="By default, report.html in the folder.")
        ] = None,
        **flags: Any,
    ) -> None:
        """Tell the story of a run or a sweep in one HTML file."""
        _verb("reading:report")(program, run, out, **flags)

    @command
    def view(run: _Run, at: int | None = at_option) -> None:
        """Watch a saved run, or follow one that is being written."""
        _verb("reading:view")(program, run, at)

    @command
    @_with_flags(program.film_flags)
    def film(
        run: _Run,
        out: Annotated[Path, Option(parser=as_path, metavar="FILE", help="A .gif, .mp4 or .png.")],
        at: int | None = at_option,
        seconds: Annotated[float, Option(min=0.1, max=36000, help="The film's length.")] = 8.0,
        size: Annotated[str, Option(metavar="WxH", help="In pixels.")] = "960x600",
        **flags: Any,
    ) -> None:
        """Film a run, with no need of a display."""
        _verb("reading:film")(program, run, out, at, seconds, size, **flags)

    @app.command()
    def scenarios(name: Annotated[str | None, Argument(metavar="[NAME]")] = None) -> None:
        """List the bundled scenarios, or print one to copy."""
        _verb("listing:scenarios")(program, name)

    @command
    def check(scenario: _Scenario, assignments: _Assignments = None) -> None:
        """Check a scenario, and print all of its settings."""
        _verb("listing:check")(program, scenario, assignments)

    @app.command()
    def plugins() -> None:
        """List the installed plugins, and any that fail to load."""
        _verb("listing:plugins")(program)

    return app


_Run = Annotated[Path, Argument(parser=as_path, metavar="RUN", help="A run's folder.")]
_Scenario = Annotated[str, Argument(metavar="SCENARIO", help="A file, or a bundled name.")]
_OptionalScenario = Annotated[str | None, Argument(metavar="[SCENARIO]", help="A file, or a bundled name.")]
_Duration = Annotated[str | None, Option("--for", metavar="TIME", help="Stop after this long, such as 8h or 1h30m.")]
_Seed = Annotated[int | None, Option(parser=_whole_number(0), metavar="N", help="In place of the scenario's.")]
_Assignments = Annotated[list[str] | None, Option("--set", metavar="SECTION.KEY=VALUE", help="Change a setting.")]
_View = Annotated[bool, Option("--view", help="Watch it in a window.")]


def main(program: Program) -> None:
    # Nothing here does large linear algebra, and idle BLAS threads would spin on the cores that workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.pop("NUMBA_DISABLE_JIT", None)  # The engines run only compiled.
    outlast_readers()
    gc.set_threshold(50_000)  # Importing numba makes many objects and almost no garbage.
    logging.basicConfig(format="%(message)s")
    try:
        make_app(program)(prog_name=program.name)
    except NeurogenyError as error:
        print(f"{program.name}: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except (MemoryError, OSError) as error:
        print(f"{program.name}: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the exit a last collection.
