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
    assert "needs --plugins FILE.py" in call("geb", "resume", "run", "--steps", 300, code=2, **here).stderr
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


RISKY = LAW.replace("from risks import RISK", "").replace("Turn)", "Turn, risk: float = 0.005)").replace("RISK", "risk")
NIGHT = "run", "--seed", 1, "--set", "world.length=6", "--set", 'world.processes=["frailty"]', "--out", "run"
MINE = "--plugins", "law.py"


def test_what_an_edited_or_forgotten_law_costs_is_said_and_a_full_report_is_kept(tmp_path):
    def geb(*line, code=0):
        return call("geb", *line, code=code, cwd=tmp_path).stderr

    (law := tmp_path / "law.py").write_text(RISKY)
    geb(*NIGHT, "--steps", 1000, *MINE)
    law.write_text(RISKY.replace("0.005", "0.5"))
    assert "default for risk stays 0.005" in geb("resume", "run", "--steps", 1100, *MINE)
    geb("report", "run", *MINE)
    full = (tmp_path / "run/report.html").read_bytes()
    assert all(words in geb("report", "run", code=2) for words in ("needs --plugins", "is kept"))
    law.write_text(RISKY.replace("< risk", "< risk * 9"))
    for _ in range(2):
        assert "the code of the process frailty" in geb("report", "run", "--out", "thin.html", *MINE)
    assert "the code of the process frailty" in (tmp_path / "thin.html").read_text("utf-8")
    assert (tmp_path / "run/report.html").read_bytes() == full


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [("turn.here()", "turn.here", "line 8: turn.kill(turn.here)"), ("random", "rand", "Unknown attribute 'rand'")],
)
def test_a_slip_in_a_law_gets_a_short_message_with_its_line(tmp_path, right, wrong, words):
    (tmp_path / "law.py").write_text(RISKY.replace(right, wrong))
    errors = call("geb", *NIGHT, *MINE, code=2, cwd=tmp_path).stderr
    assert (words in errors, "law.py, line" in errors, errors.count("\n") < 8) == (True, True, True), errors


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


@pytest.mark.parametrize(("action", "warned"), [("fihgt", True), ("fight", False)])
def test_a_law_that_asks_about_a_misspelt_action_is_warned_of(tmp_path, action, warned):
    (tmp_path / "law.py").write_text(RISKY.replace("turn.random() < risk", f"turn.fired('{action}', turn.here())"))
    errors = call("geb", *NIGHT, "--steps", 1, *MINE, cwd=tmp_path).stderr
    assert ("no such action. Did you mean fight?" in errors) == warned
