from itertools import pairwise
from types import SimpleNamespace
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from PIL import Image, ImageSequence

from attn_pinn.solver.results.export import netcdf, open_fields
from attn_pinn.solver.results.export.colours import colour_scale
from attn_pinn.solver.results.export.overlay import Overlay, outlines
from attn_pinn.solver.results.export.picture import WARNING, Picture
from attn_pinn.solver.results.formats import FORMATS, Look
from attn_pinn.solver.runtime.host import InputError


@pytest.fixture
def vortex(tmp_path):
    """Writes an anticlockwise solid-body rotation about the middle of a box."""

    def write(x=(0, 2), y=(0, 1), pressure=0.0):
        x, y = np.linspace(*x, 61), np.linspace(*y, 41)
        right, up = np.meshgrid(x - x.mean(), y - y.mean())
        values = {"u": -up, "v": right, "p": pressure + right / np.ptp(x)}
        labels = {"long_name": "a", "units": "m"}
        axes, variables = {"y": (y, labels), "x": (x, labels)}, dict.fromkeys(values, (2, labels))
        attributes = {"format_version": netcdf.FORMAT_VERSION, "obstacles": "{}"}
        with netcdf.create(tmp_path / "vortex.nc", attributes, axes, variables) as file:
            for name, field in values.items():
                file[name][:] = field
        return open_fields(tmp_path / "vortex.nc")

    return write


def pieces(lines):
    points = lines.x + 1j * lines.y
    return [points[start + 1 : end] for start, end in pairwise(np.flatnonzero(np.isnan(points)))]


def test_picture_is_to_scale_and_centred_on_zero(waves):
    with open_fields(waves(name=r"$\not{maths}$")[1]) as fields:
        picture = Picture(fields.select(["vorticity"]), dpi=60)
        image = picture.draw(0)
    box = picture.axes.bbox
    assert box.width / box.height == pytest.approx(2)
    assert picture.image.norm(0) == 0.5
    assert picture.axes.get_xlabel().startswith("x [")
    across, up = picture.axes.transData.transform((1, 0))
    assert image.getpixel((across, image.height - up)) == (0x8A, 0x91, 0x9C)


@pytest.mark.parametrize("text", ["convective time units (diameter / U)", "W" * 200, " ", "$a_$ " * 40])
def test_any_name_or_unit_fits_in_the_picture(waves, text):
    units = {"length": text, "time": text, "pressure": text}
    with open_fields(waves(name=text, units=units, y=(-8, 8))[1]) as fields:
        picture = Picture(fields.select(["u"]), dpi=60)
        picture.draw(4)
    figure = picture.figure
    assert "t = 2" in picture.title.get_text()
    for label in (picture.title, picture.axes.xaxis.label, figure.axes[1].yaxis.label):
        box = label.get_window_extent()
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)


def test_a_singular_corner_does_not_set_the_colours(waves):
    path = waves(t=None)[1]
    with h5py.File(path, "r+") as file:
        file["vorticity"][-1, -1] = 1e9
    with open_fields(path) as fields:
        assert 3 < colour_scale(fields, "vorticity").high < 8


def test_pictures_end_at_the_time_reached(waves, export):
    path = waves(nt=9, t_reached=1.3)[1]
    last = export(path, "png", ["u"]).read_bytes()
    assert last == export(path, "png", ["u"], t=1.25).read_bytes()
    frames = [
        np.asarray(frame.convert("RGB"))
        for frame in ImageSequence.Iterator(Image.open(export(path, "gif", ["u"])))
    ]
    assert len(frames) == 6
    assert (frames[0] != frames[1]).mean() > 0.1


@pytest.mark.parametrize("seed", range(8))
def test_tick_labels_are_true_and_stand_clear_at_any_size(vortex, seed):
    rng = np.random.default_rng(seed)
    size, aspect = 10 ** rng.uniform(-7, 6), 10 ** rng.uniform(-1.5, 1.5)
    start = size * rng.choice([0, -0.5, 1000])
    with vortex((start, start + size * aspect), (start, start + size), rng.choice([0, 101_325])) as fields:
        picture = Picture(fields.select(["p"]), dpi=72)
        picture.draw(0)
    for axis in (picture.axes.xaxis, picture.axes.yaxis, picture.image.colorbar.long_axis):
        labels = axis.get_ticklabels()
        boxes = [label.get_window_extent() for label in labels]
        assert labels and not any(one.overlaps(other) for one, other in pairwise(boxes))
        factor = axis.get_label_text().translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789"))[3:-2]
        read = [float(f"{label.get_text().replace('−', '-')}e{factor[2:].strip() or 0}") for label in labels]
        assert read == pytest.approx(axis.get_ticklocs(), abs=1e-6 * np.ptp(axis.get_view_interval()))


@pytest.mark.parametrize(
    ("low", "high", "ends"), [(None, None, "neither"), (None, 0.1, "max"), (0, 9, "min")]
)
def test_a_picture_gives_the_true_range_and_marks_where_the_colours_fall_short(vortex, low, high, ends):
    with vortex() as fields:
        picture = Picture(fields.select(["p"]).shown(Look(None, low, high), dict), dpi=40)
        picture.draw(0)
    assert picture.caption.get_text() == "min -0.5, max 0.5"
    assert picture.image.colorbar.extend == ends
    assert picture.image.norm.vmax == (high or 0.5)


@pytest.mark.parametrize("size", [1, 1e-6])
def test_streamlines_of_a_rotation_are_circles_that_point_its_way(vortex, size):
    with vortex((5 * size, 7 * size), (0, size)) as fields:
        lines = [
            line / size - (6 + 0.5j) for line in pieces(Overlay(fields.select(["p"]), "streamlines").at(0))
        ]
    assert len(lines) > 40
    for line, (barb, tip, other) in zip(lines[::2], lines[1::2], strict=True):
        assert np.ptp(np.abs(line)) < 0.02
        assert abs(tip) < 0.05 or ((2 * tip - barb - other) / tip).imag > 0


def test_arrows_are_the_velocity_to_one_scale(vortex):
    with vortex() as fields:
        tails, tips = np.transpose(
            [line[:2] for line in pieces(Overlay(fields.select(["p"]), "arrows").at(0))]
        )
    ratios = (tips - tails) / (1j * ((tips + tails) / 2 - (1 + 0.5j)))
    np.testing.assert_allclose(ratios, abs(ratios[0]))


def test_the_cut_from_a_solid_to_its_hole_is_not_drawn():
    outside, hole = [[0, 0], [4, 0], [0, 4]], [[1, 1], [1, 2], [2, 1]]
    lines = pieces(outlines(SimpleNamespace(obstacles={"a": [outside[0], *hole, hole[0], *outside]})))
    assert sum(np.abs(np.diff(line)).sum() for line in lines) == pytest.approx(5 * (2 + 2**0.5))


@pytest.mark.parametrize("verdict", ["converged", "not_converged"])
def test_a_report_picture_warns_of_its_verdict_and_is_the_same_each_time(waves, verdict):
    with open_fields(waves(name="--><b/>&")[1]) as fields:
        shown = fields.select(["u"]).shown(Look("arrows"), lambda verdict=verdict: {"verdict": verdict})
        svg, pdf, *again = (b"".join(FORMATS[format].encode(shown)) for format in ("svg", "pdf") * 2)
    assert (WARNING.encode() in svg) == (verdict == "not_converged")
    assert ElementTree.fromstring(svg).find(".//{*}b") is None
    assert b"t = 2" in svg and pdf.startswith(b"%PDF")
    assert [svg, pdf] == again


@pytest.mark.parametrize(
    ("format", "look", "words"),
    [
        ("png", Look("quiver"), "streamlines, arrows"),
        ("png", Look(low=2, high=1), "the low one first"),
        ("svg", Look(high=np.nan), "finite"),
        ("csv", Look("arrows"), "for pictures"),
    ],
)
def test_a_look_that_cannot_be_had_is_refused(vortex, format, look, words):
    with vortex() as fields, pytest.raises(InputError, match=words):
        list(FORMATS[format].encode(fields.select(["p"]).shown(look, dict)))
