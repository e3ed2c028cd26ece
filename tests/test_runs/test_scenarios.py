import pytest

from commands import WINDOWS, call
from geb.inputs.founders import founder_genotypes
from geb.recording.startup import SIMULATOR
from neurogeny.errors import InputError
from neurogeny.runs.grids import cells_of
from neurogeny.runs.scenarios import bundled, parse_assignments, read_scenario
from spider.simulator import SIMULATOR as SPIDERS


def load(path, *assignments):
    return read_scenario(SIMULATOR, path).overridden(parse_assignments(assignments), "--set").checked()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[world]\nlenght = 30", ["world.lenght", "Did you mean world.length?"]),
        ("max_neurons = 30", ["Did you mean brain.max_neurons?"]),
        ("[wrold]\nlength = 30", ["Did you mean world?"]),
        ('[world]\nlength = "30"', ["world.length", "integer"]),
        ("[world]\nlength = -3", ["world.length", "5"]),
        ("[world]\nsensing_gain = nan", ["world.sensing_gain", "finite"]),
        ("", ["sets nothing"]),
        ("world = 3", ["world", "table"]),
        ("seed = 1\n[world\nlength = 3", ["not valid TOML", "line 2"]),
        ("[world]\nlength = 9\nLength = 8", ["world.length is set twice"]),
        ('extends = "bad.toml"', ["a cycle"]),
        ('extends = "papr"', ["extends", "Did you mean paper?"]),
        ('simulator = "spider"', ["simulator", "spider"]),
        ('[world]\nactions = ["fihgt"]', ["world.actions", "Did you mean fight?"]),
        ("[actions.move]\ndistanse = 2.0", ["actions.move.distanse", "Did you mean distance?"]),
        ('[actions.move]\nprefix = "10"', ["fight", "move", "clash"]),
        ('[world]\nfounders_file = "stray.txt"', ["stray.txt, line 2, column 3"]),
        ('[world]\nfounders_file = "absent.txt"', ["absent.txt", "cannot read" if WINDOWS else "No such file"]),
        ('[world]\nlength = 1000\nfounders_file = "huge.txt"', ["world.length", "GB of memory"]),
    ],
)
def test_a_bad_scenario_is_refused_by_file_and_key(tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text)
    (tmp_path / "stray.txt").write_text("0101\n01x1\n")
    (tmp_path / "huge.txt").write_text("01" * 10**7)
    with pytest.raises(InputError) as caught:
        load(tmp_path / "bad.toml")
    assert all(word in str(caught.value) for word in ["bad.toml", *words]), caught.value


def test_bad_input_exits_with_2_and_writes_nothing(tmp_path):
    assert "--set: world.length" in call("geb", "run", "--set", "world.length=2", code=2, cwd=tmp_path).stderr
    assert "spider command" in call("geb", "run", "go-far", code=2, cwd=tmp_path).stderr
    assert "8h" in call("geb", "run", "--for", "8", code=2, cwd=tmp_path).stderr
    assert "Missing argument" in call("geb", "export", code=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


def test_extends_and_overrides_layer_and_paths_follow_their_file(tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/seeds.txt").write_text("011\n")
    (tmp_path / "base/a.toml").write_text('extends = "open-ended"\n[world]\nlength = 9\nfounders_file = "seeds.txt"')
    (tmp_path / "b.toml").write_text('extends = "base/a.toml"\nseed = 4\n[world]\nlength = 11')
    scenario = load(tmp_path / "b.toml", "brain.max_neurons=30")
    assert (scenario.seed, scenario.world.length, scenario.world.sensing_radius) == (4, 11, 3)
    assert (scenario.brain.max_neurons, founder_genotypes(scenario.world, 81)) == (30, ["011"])


def test_files_saved_on_windows_mean_the_same(tmp_path):
    (tmp_path / "f.txt").write_bytes(b"\xef\xbb\xbf011\r\n\r\n 10 \r\n")
    text = "Simulator = 'Geb'\r\n\r\nExtends = 'Open-Ended'\r\n[World]\r\nLength = 9\r\nFounders_File = '.\\f.txt'\r\n"
    (tmp_path / "s.toml").write_bytes(text.encode("utf-8-sig"))
    scenario = load(tmp_path / "s.toml")
    assert (scenario.world.length, scenario.world.sensing_radius, founder_genotypes(scenario.world, 81)) == (
        9,
        3,
        ["011", "10"],
    )
    (tmp_path / "s.toml").write_bytes(text.encode("utf-16"))
    with pytest.raises(InputError, match="not UTF-8"):
        load(tmp_path / "s.toml")


@pytest.mark.parametrize("simulator", [SIMULATOR, SPIDERS])
def test_every_bundled_scenario_is_valid_and_described(simulator):
    for name in bundled(simulator.name):
        assert read_scenario(simulator, name).parsed().description


def test_a_sweep_crosses_replicates_grid_and_cases(tmp_path):
    text = '[sweep]\nreplicates = 2\n"world.sensing_gain" = [2, 4]\n'
    text += '[[sweep.cases]]\nname = "big"\n"world.length" = 40\n[[sweep.cases]]\nname = "../=up"\n'
    (tmp_path / "s.toml").write_text(text)
    cells = cells_of(read_scenario(SIMULATOR, tmp_path / "s.toml"))
    settings = [(cell.scenario.world.length, cell.scenario.world.sensing_gain) for cell in cells]
    assert settings == [(40, 2), (40, 4), (20, 2), (20, 4)] * 2
    assert len({cell.scenario.seed for cell in cells}) == 8
    assert not any(set(cell.name) & set("/=") for cell in cells)
    assert len(cells_of(read_scenario(SIMULATOR, "scaling"))) == 16


@pytest.mark.parametrize(
    ("simulator", "key", "hint"),
    [
        ("geb", "body.legs", "body: there is no such table. The choices are"),
        ("geb", "world.size", "The choices are length, founders,"),
        ("geb", "world.radius", "Did you mean world.sensing_radius?"),
        ("spider", "body.speed", "Did you mean body.full_speed?"),
        ("spider", "body.color", "The choices are legs,"),
        ("spider", "evolution.mutation", "brain.mutation_rate"),
    ],
)
def test_a_wrong_key_gets_no_far_fetched_guess(simulator, key, hint):
    assert hint in call(simulator, "check", "paper", "--set", f"{key}=4", code=2).stderr


def test_a_run_is_not_taken_for_a_misspelt_scenario(paper_run):
    assert "is a run, not a scenario" in call("geb", "check", paper_run, code=2).stderr
