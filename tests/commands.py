"""Running the real commands, in real processes."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = {
    "neurogeny": "core/neurogeny",
    "geb": "geb",
    "spider": "spider",
    "neurogeny_plugins": "plugins/neurogeny_plugins",
}
WINDOWS = sys.platform == "win32"
HOME = "USERPROFILE" if WINDOWS else "HOME"


def not_on_windows(reason):
    return pytest.mark.skipif(WINDOWS, reason=f"Windows {reason}")


def command_line(program, *arguments):
    return [str(Path(sys.executable).with_name(program)), *map(str, arguments)]


def call(program, *arguments, code=0, env=None, **options):
    result = subprocess.run(
        command_line(program, *arguments), capture_output=True, text=True, env=os.environ | (env or {}), **options
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == code, result.stderr
    return result


def python(program, code=0, env=None, **options):
    """Run a Python program in a process of its own."""
    line = [sys.executable, "-c", textwrap.dedent(program)]
    result = subprocess.run(line, capture_output=True, text=True, env=os.environ | (env or {}), timeout=240, **options)
    assert result.returncode == code, result.stderr
    return result


def start(program, *arguments, env=None, **options):
    line = command_line(program, *arguments)
    options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP if WINDOWS else 0
    return subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=os.environ | (env or {}), **options)


def ask_to_stop(process, number=signal.SIGTERM):
    """On Windows, Ctrl-Break is the only request that can be sent to one program."""
    process.send_signal(signal.CTRL_BREAK_EVENT if WINDOWS else number)


def status(program, folder, **options):
    return json.loads(call(program, "status", folder, "--json", **options).stdout)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def query(folder, statement, *values):
    with closing(sqlite3.connect(Path(folder, "run.sqlite"), timeout=60)) as db, db:
        return db.execute(statement, values).fetchall()


def saved_clock(folder):
    """The latest checkpoint's, or -1."""
    if not Path(folder, "run.sqlite").exists():
        return -1
    return query(folder, "SELECT coalesce(max(clock), -1) FROM checkpoints")[0][0]


def records(folder, *tables):
    return [query(folder, f"SELECT * FROM {table} ORDER BY clock") for table in tables]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def install_plugins(folder, source, version="1.0", name="trial", **entry_points):
    """Lay out a distribution as pip would, and give the environment that finds it."""
    folder.mkdir(exist_ok=True)
    (folder / f"{name}_plugins.py").write_text(source)
    (info := folder / f"{name}-1.0.dist-info").mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    sections = [
        f"[{'spider' if kind in ('tasks', 'grammars', 'selections') else 'geb'}.{kind}]\n"
        + "".join(f"{one.replace('_', '-')} = {name}_plugins:{one}\n" for one in names)
        for kind, names in entry_points.items()
    ]
    (info / "entry_points.txt").write_text("\n".join(sections))
    return {"PYTHONPATH": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
