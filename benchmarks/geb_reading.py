"""Reading runs: of 20,000 steps, and any long one that is given with `--run`."""

from harness import Row, cost_row, run_command, status_of


def measure(options):
    short, out = options.scratch / "short", options.scratch
    run_command("geb", "run", "open-ended", "--seed", 23, "--steps", 20_000, "--out", short)
    for run in filter(None, [short, options.run]):
        size = f"{status_of('geb', run)['step']:,} steps"
        yield cost_row(f"`geb status`, {size}", "geb", "status", run, target="2 s")
        for what, suffix in (
            ("series", "csv"),
            ("species", "csv"),
            ("activity", "csv"),
            ("brain", "png"),
            ("pedigree", "csv"),
        ):
            yield cost_row(f"`geb export {what}`, {size}", "geb", "export", run, what, "--out", out / f"x.{suffix}")
        what, measured, _ = cost_row(f"`geb report`, {size}", "geb", "report", run, "--out", out / "r.html")
        yield Row(what, f"{measured}; a page of {(out / 'r.html').stat().st_size / 1e6:.1f} MB", "30 s, 1 GB; 10 MB")
    for seconds in (3, 30):
        yield cost_row(
            f"`geb film`, a GIF of {seconds} s", "geb", "film", short, "--seconds", seconds, "--out", out / "f.gif"
        )
