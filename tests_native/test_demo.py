import asyncio
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
import skimage
from numpy.lib.stride_tricks import sliding_window_view
from PIL import ExifTags, Image, ImageCms
from typer.testing import CliRunner

import onnx_wgsl as ow
from onnx_wgsl import demo
from onnx_wgsl.cli import app
from onnx_wgsl.demo.pictures import bicubic, read


def enlarge(pixels, **options):
    return asyncio.run(demo.enlarge(pixels, **options))


def reference(pixels):
    """The network in NumPy: exact integer sums, scaled in float32 and rounded half to even."""
    graph = onnx.load(demo.MODEL).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    x = np.pad(pixels, [(4, 4), (4, 4), (0, 0)], mode="edge")
    for node in graph.node[:-2]:
        x_scale, x_zero, w, w_scale, w_zero, y_scale, y_zero, bias = (constants[name] for name in node.input[1:])
        windows = sliding_window_view(x.astype(np.float64) - x_zero, (3, 3), (0, 1))
        sums = np.tensordot(windows, w.astype(np.float64) - w_zero.reshape(-1, 1, 1, 1), ([2, 3, 4], [1, 2, 3])) + bias
        x = np.clip(np.rint(sums.astype(np.float32) * (x_scale * w_scale / y_scale)) + y_zero, 0, 255).astype(np.uint8)
    height, width, _ = x.shape
    return x.reshape(height, width, 3, 2, 2).transpose(0, 3, 1, 4, 2).reshape(2 * height, 2 * width, 3)


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def test_the_network_is_small_and_made_of_three_operators():
    operators = [node.op_type for node in onnx.load(demo.MODEL).graph.node]
    assert operators == ["QLinearConv"] * demo.MARGIN + ["DequantizeLinear", "DepthToSpace"]
    assert demo.MODEL.stat().st_size + demo.SAMPLE.stat().st_size < 300_000


@pytest.mark.parametrize("name", ["astronaut", "chelsea", "coins", "hubble_deep_field"])
def test_it_beats_bicubic_on_pictures_that_it_never_saw(name):
    original = Image.fromarray(getattr(skimage.data, name)()[:300, :384]).convert("RGB")
    small = bicubic(original, 1 / 2)
    ours, theirs = enlarge(np.asarray(small)), np.asarray(bicubic(small, 2))
    assert demo.psnr(ours, np.asarray(original)) > demo.psnr(theirs, np.asarray(original)) + 0.5


def test_psnr_agrees_with_scikit_image():
    first, second = noise(2, 9, 9, 3)
    assert demo.psnr(first, second) == pytest.approx(skimage.metrics.peak_signal_noise_ratio(second, first))


@pytest.mark.parametrize("schedule", ["hardware", "software"])
@pytest.mark.parametrize(
    "pixels",
    [np.asarray(read(demo.SAMPLE))[:131, :157], noise(37, 22, 3), noise(1, 1, 3)],
    ids=["photo", "noise", "dot"],
)
def test_it_equals_the_reference(pixels, schedule):
    ow.configure(schedule=schedule, poison=True)
    np.testing.assert_array_equal(enlarge(pixels), reference(pixels), strict=True)


@pytest.mark.parametrize(("shape", "tile"), [((33, 45), 16), ((3, 2 * demo.TILE + 1), demo.TILE)])
def test_tiles_leave_no_seams(shape, tile):
    pixels = noise(*shape, 3)
    np.testing.assert_array_equal(enlarge(pixels, tile=tile), reference(pixels))


def test_a_whole_tile_fits_the_default_limits():
    ow.configure(baseline=True)
    pixels = noise(demo.TILE, demo.TILE, 3)
    np.testing.assert_array_equal(enlarge(pixels), reference(pixels))


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (200, 30, 90), (1, 128, 254)])
def test_a_flat_colour_stays_as_it_is(colour):
    np.testing.assert_array_equal(enlarge(np.full((5, 6, 3), colour, np.uint8)), np.full((10, 12, 3), colour))


@pytest.mark.parametrize("pixels", [noise(4, 4), noise(4, 4, 4), noise(0, 4, 3), noise(4, 4, 3) / 255])
def test_other_arrays_are_refused(pixels):
    with pytest.raises(ow.Error, match="expected uint8 pixels"):
        enlarge(pixels)


class TestCommand:
    @pytest.fixture(autouse=True)
    def empty_folder(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)

    def run(self, *arguments):
        return CliRunner().invoke(app, ["demo", *arguments], catch_exceptions=False).output

    def enlarged(self, picture, name="in.png", **save_options):
        picture.save(name, **save_options)
        self.run(name)
        with Image.open("in-2x.png") as written:
            return written.copy()

    def test_it_scores_what_it_wrote(self):
        printed = self.run()
        ours, theirs = map(float, re.findall(r"([\d.]+) dB", printed))
        written = np.asarray(read(Path("astronaut-2x.png")))
        assert ours == pytest.approx(demo.psnr(written, np.asarray(read(demo.SAMPLE))), abs=0.005)
        assert ours > theirs
        assert ow.gpu().adapter.name in printed

    def test_it_replaces_a_file_only_when_told_to(self):
        Image.new("RGB", (3, 2)).save("in.png")
        precious = Path("in-2x.png")
        precious.write_text("precious")
        self.run("in.png")
        assert read(Path("in-2x-2.png")).size == (6, 4)
        with pytest.raises(ow.Error, match="--force"):
            self.run("in.png", "-o", precious.name)
        assert precious.read_text() == "precious"
        self.run("in.png", "-o", precious.name, "--force")
        assert read(precious).size == (6, 4)

    @pytest.mark.parametrize(
        ("mode", "name", "kept"),
        [("1", "in.png", "L"), ("L", "in.png", "L"), ("P", "in.gif", "RGB"), ("CMYK", "in.tiff", "RGB")],
    )
    def test_colour_modes(self, mode, name, kept):
        picture = Image.fromarray(noise(6, 7, 3)).convert(mode)
        expected = Image.fromarray(reference(np.asarray(picture.convert("RGB")))).convert(kept)
        np.testing.assert_array_equal(self.enlarged(picture, name), expected, strict=True)

    @pytest.mark.parametrize("channels", [2, 4])
    def test_alpha_is_kept(self, channels):
        picture = Image.fromarray(noise(6, 7, channels))
        enlarged = self.enlarged(picture)
        assert enlarged.mode == picture.mode
        np.testing.assert_array_equal(enlarged.getchannel("A"), bicubic(picture.getchannel("A"), 2))

    def test_a_transparent_palette_colour_becomes_alpha(self):
        enlarged = self.enlarged(Image.new("P", (3, 2)), transparency=0)
        assert (enlarged.mode, enlarged.getchannel("A").getextrema()) == ("RGBA", (0, 0))

    def test_sixteen_bits_are_scaled_and_not_clipped(self):
        grey = noise(6, 7)
        expected = Image.fromarray(reference(np.dstack([grey] * 3))).convert("L")
        np.testing.assert_array_equal(self.enlarged(Image.fromarray(grey * np.uint16(257))), expected)

    def test_a_photograph_is_turned_upright(self):
        pixels, exif = noise(6, 7, 3), Image.Exif()
        exif[ExifTags.Base.Orientation] = 6
        enlarged = self.enlarged(Image.fromarray(pixels), exif=exif)
        np.testing.assert_array_equal(enlarged, reference(np.rot90(pixels, -1)))
        assert ExifTags.Base.Orientation not in enlarged.getexif()

    def test_the_colour_profile_is_kept(self):
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        assert self.enlarged(Image.new("RGB", (3, 2)), icc_profile=profile).info["icc_profile"] == profile

    @pytest.mark.parametrize(
        ("arguments", "message"),
        [
            (["missing.png"], "cannot read missing.png: No such file"),
            (["text.png"], "not a picture"),
            (["cut.png"], "truncated"),
            (["float.tiff"], "no fixed range"),
            (["-o", "out.jpg"], "must end in .png"),
            (["-o", "missing/out.png"], "no folder missing"),
        ],
    )
    def test_mistakes_are_named_and_write_nothing(self, arguments, message):
        Path("text.png").write_text("text")
        read(demo.SAMPLE).save("cut.png")
        Path("cut.png").write_bytes(Path("cut.png").read_bytes()[:5000])
        Image.new("F", (3, 2)).save("float.tiff")
        with pytest.raises(ow.Error, match=message):
            self.run(*arguments)
        assert {path.name for path in Path().iterdir()} == {"text.png", "cut.png", "float.tiff"}
