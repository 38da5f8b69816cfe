"""Takes the pictures of docs/images from the demo or, given a folder, of every page."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.programs import ROOT
from tests.ui.browser import PHONE, Tab, chromium
from tests.ui.demo import pages_of, running_demo

_IN_THE_DOCS = {"incident": ("incident-code_change", 980), "explorer": ("lineage", 900)}
_LOOKS = {"light": {}, "dark": {"color_scheme": "dark"}, "phone": {"viewport": PHONE}}


def for_the_docs(browser, demo):
    pages = pages_of(demo)
    for name, (page, height) in _IN_THE_DOCS.items():
        tab = Tab(browser, demo.url, viewport={"width": 1440, "height": height})
        file = ROOT / f"docs/images/{name}.png"
        tab.open(pages[page]).screenshot(path=file)
        subprocess.run(["pngquant", "--nofs", "--force", "--output", file, file], check=True)


def of_every_page(browser, demo, folder):
    for look, options in _LOOKS.items():
        tab = Tab(browser, demo.url, **options)
        for name, address in pages_of(demo).items():
            tab.open(address).screenshot(path=folder / f"{name}-{look}.png", full_page=True)


if __name__ == "__main__":
    with TemporaryDirectory() as home, running_demo(Path(home)) as demo, chromium() as browser:
        if sys.argv[1:]:
            of_every_page(browser, demo, Path(sys.argv[1]))
        else:
            for_the_docs(browser, demo)
