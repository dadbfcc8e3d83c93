from pathlib import Path

import numpy as np
import pytest

from attn_pinn import Error, load_spec
from attn_pinn.specs import set_value, with_datasets


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", '{"name": "no", "y": [1e-3, "é"]}'), ("a.yaml", "name: no\ny: [1e-3, é]\n")],
)
def test_json_and_yaml_mean_the_same(tmp_path, name, text, encoding):
    assert load_spec(write(tmp_path / name, text, encoding)) == {"name": "no", "y": [0.001, "é"]}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.json", '{"seed": 1, "seed": 2}', "'seed' is given 2 times"),
        ("a.yaml", "seed: 1\nseed: 2\n", 'line 2.*duplicate key "seed"'),
        ("a.json", '{"seed": 1,\n}', "line 2"),
        ("a.yaml", "a: !!python/name:os.getcwd\n", "not valid YAML"),
        ("a.yaml", "", "not a spec"),
        ("a.yaml", "observations: {file: gone.csv}", "no file matches .*gone.csv"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, text, words):
    with pytest.raises(Error, match=words):
        load_spec(write(tmp_path / name, text))


def test_files_are_found_beside_the_spec(tmp_path):
    folder = tmp_path / "run [1]"
    for name in ("frame10.txt", "frame9.txt"):
        write(folder / name, "")
    write(folder / "wing.dat", "0 0\n1 0\n0 1\n")
    text = "a: {file: frame*.txt, mapping: {time_step: 2}}\nb: [{shape: polygon, points: wing.dat}]"
    spec = load_spec(write(folder / "spec.yaml", text))
    assert spec["a"]["file"] == [str(folder / "frame9.txt"), str(folder / "frame10.txt")]
    assert spec["b"][0]["points"] == [[0, 0], [1, 0], [0, 1]]
    assert load_spec(spec) == spec


def test_equal_entries_share_an_upload():
    uploads = []
    data = {"file": ["/a.csv"], "mapping": {"decimal": ","}}
    spec = {"initial": data, "boundaries": {"left": {"type": "velocity", **data}, "file": {"type": "wall"}}}
    settled = with_datasets(spec, lambda *given: uploads.append(given) or "id")
    assert uploads == [([Path("/a.csv")], {"decimal": ","})]
    assert settled["boundaries"] == {"left": {"type": "velocity", "dataset": "id"}, "file": {"type": "wall"}}


def test_a_dict_may_hold_numpy_values_and_is_left_alone():
    given = {"domain": {"x": np.arange(2)}, "seed": np.int64(3)}
    spec = load_spec(given)
    set_value(spec, "domain.x.1", 5)
    set_value(spec, "/training/steps", 7)
    assert spec == {"domain": {"x": [0, 5]}, "seed": 3, "training": {"steps": 7}}
    assert given["domain"]["x"][1] == 1
    with pytest.raises(Error, match=r"no place /seed/a"):
        set_value(spec, "seed.a", 1)
