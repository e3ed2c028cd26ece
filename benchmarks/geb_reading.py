"""Reading runs for the first time: of 100,000 steps, and the first million of any that is given with `--run`."""

import shutil

from harness import Row, cost_row, run_command

EXPORTS = (
    *(f"{name}.csv" for name in ("series", "species", "activity", "pedigree", "innovations", "behaviour", "brains")),
    *(f"{name}.png" for name in ("brain", "circuit", "tournament")),
)


def measure(options):
    runs, out = [options.scratch / "short"], options.scratch
    run_command("geb", "run", "open-ended", "--seed", 23, "--steps", 100_000, "--out", runs[0])
    if options.run:
        runs.append(options.scratch / "long")
        run_command("geb", "fork", options.run, "--at", 999_999, "--steps", 10**6, "--out", runs[1])

    def first_time(what, verb, *arguments, target=""):
        """Each has a copy of the run, so that it finds nothing worked out already."""
        costs = []
        for run in runs:
            shutil.rmtree(copy := out / f"copy-{run.name}", ignore_errors=True)
            costs.append(cost_row(what, "geb", verb, shutil.copytree(run, copy), *arguments).measured)
        return Row(what, "; ".join(costs), target)

    run_command("geb", "report", shutil.copytree(runs[0], out / "warm"))
    yield first_time("`geb status`", "status", target="2 s")
    for file in EXPORTS:
        action = ("--action", "reproduce") if file == "circuit.png" else ()
        yield first_time(f"`geb export {file[:-4]}`", "export", file[:-4], *action, "--out", out / file)
    yield first_time("`geb report`", "report")
    again = [cost_row("", "geb", "report", out / f"copy-{run.name}").measured for run in runs]
    yield Row("`geb report` again", "; ".join(again))
    films = [cost_row("", "geb", "film", runs[0], "--seconds", seconds, "--out", out / "f.gif") for seconds in (3, 30)]
    yield Row("`geb film`, GIFs of 3 s and 30 s", "; ".join(film.measured for film in films))
