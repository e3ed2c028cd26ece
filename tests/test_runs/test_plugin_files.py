"""`--plugins FILE.py`"""

import pytest

from commands import call, python, status

LAW = """
import geb
from risks import RISK

@geb.process
def frailty(turn: geb.Turn) -> None:
    if turn.random() < RISK:
        turn.kill(turn.here())
"""


def test_every_verb_takes_a_file_and_a_run_never_runs_one_itself(tmp_path):
    (tmp_path / "my laws").mkdir()
    (tmp_path / "my laws/law.py").write_text(LAW, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "my laws/risks.py").write_text("RISK = 0.005")
    law, here = ("--plugins", "my laws/law.py"), {"cwd": tmp_path}
    world = "paper", "--seed", 1, "--set", "world.length=8", "--set", 'world.processes=["frailty"]'
    assert "report run --plugins " in call("geb", "run", *world, "--steps", 100, "--out", "run", *law, **here).stderr
    assert "with `--plugins`" in call("geb", "resume", "run", "--steps", 300, code=2, **here).stderr
    call("geb", "resume", "run", "--steps", 300, *law, **here)
    call("geb", "export", "run", "behaviour", "--out", "behaviour.csv", *law, **here)
    call(
        "geb",
        "sweep",
        *world,
        "--set",
        "sweep.replicates=2",
        "--steps",
        50,
        "--workers",
        2,
        "--out",
        "all",
        *law,
        **here,
    )
    program = """
        import geb, law
        world = geb.World(rng=1, length=8, plugins=[law.frailty], processes=["frailty"])
        world.advance(300)
        print(world.digest(), end="")
    """
    assert status("geb", tmp_path / "run")["digest"] == python(program, cwd=tmp_path / "my laws").stdout
    assert status("geb", tmp_path / "all/r2")["deaths_frailty"] > 0


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("law.py", None, "no such file"),
        ("law.txt", "", "name it like law.py"),
        ("law.py", "import geb", "it has no function with @geb.action"),
        ("law.py", "\n1 / 0", "law.py, line 2: ZeroDivisionError"),
        ("law.py", "def (", "SyntaxError"),
        ("random.py", "", "another module called random"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(tmp_path, name, text, words):
    if text is not None:
        (tmp_path / name).write_text(text)
    assert words in call("geb", "run", "--plugins", name, "--out", "run", code=2, cwd=tmp_path).stderr
    assert not (tmp_path / "run").exists()
