"""Renews the thumbnails of the Figures page and the pictures in the docs: `python -m tests.pictures`."""

import io
import tempfile
from pathlib import Path

from PIL import Image

from credal_lab.features.gallery.gallery import GALLERY, THUMBNAILS
from tests.browser.driver import ROOT, User, chromium, serving

DOCS = {
    "classify": "/classify",
    "cluster": "/cluster?data=penguins",
    "data": "/data?data=penguins",
    "explain": "/classify?data=heart&method=logistic&view=explain",
    "calculator": "/combine",
}
# Where a figure's first picture only shows its data, the one that shows its point.
TELLING = {"heart": 1, "brain": 2}
# Every picture fills the same shape. At that size, a legend could not be read.
AS_A_THUMBNAIL = """async (plot) => {
    Object.assign(plot.style, { position: "fixed", top: 0, left: 0, zIndex: 1e7, background: "white" });
    Object.assign(plot.style, { width: "700px", minHeight: 0 });
    await Plotly.relayout(plot, { width: 700, height: 420, showlegend: false, "margin.b": 44 });
}"""


def save(screenshot, path, size):
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    image.thumbnail(size, Image.Resampling.LANCZOS)
    sheet = Image.new("RGB", size, "white")
    sheet.paste(image, ((size[0] - image.width) // 2, (size[1] - image.height) // 2))
    sheet.quantize(255, Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    THUMBNAILS.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        serving(Path(folder) / "log") as server,
        chromium() as browser,
    ):
        user = User(browser, server[0], viewport={"width": 1120, "height": 900})
        for key in GALLERY:
            plots = user.open(f"/figures?figure={key}").page.locator(".credal-plot")
            plot = plots.nth(TELLING.get(key, 0))
            plot.evaluate(AS_A_THUMBNAIL)
            save(plot.screenshot(), THUMBNAILS / f"{key}.png", (400, 240))
        user.page.set_viewport_size({"width": 1280, "height": 720})
        for name, link in DOCS.items():
            user.start_afresh()
            user.open(link).page.screenshot(path=ROOT / "docs" / "images" / f"{name}.png")
