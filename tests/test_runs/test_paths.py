"""Folders that lie on a network, have odd names, or move."""

import sqlite3
import sys
from pathlib import PureWindowsPath

import pytest

import geb
from neurogeny.runs.database import address


@pytest.mark.parametrize("path", [r"\\server\share\run.sqlite", r"\\?\UNC\server\share\run.sqlite"])
@pytest.mark.skipif(sys.platform == "win32", reason="it would look for that server")
def test_sqlite_takes_a_windows_network_path_for_a_file(path):
    with pytest.raises(sqlite3.OperationalError, match="unable to open database file"):
        sqlite3.connect(address(PureWindowsPath(path), "ro"), uri=True)


def test_a_folders_name_may_hold_what_a_uri_gives_meaning_to(tmp_path):
    with geb.World(rng=1, length=6).record(folder := tmp_path / "50%25 #1 &mode=ro; Ελλάδα") as world:
        world.advance(10)
    geb.open_run(folder).brain()
    assert ([*tmp_path.iterdir()], (folder / "analysis.sqlite").exists()) == ([folder], True)
