"""Dask's live dashboard, in a real browser, names our tasks by phase and level."""

import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from paraos_dask import cluster, learn, simulate

PATIENCE_MILLISECONDS = 120_000
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Bokeh paints on a canvas, so the names are read from the data behind the page's plots.
LOADED = "() => window.Bokeh?.documents[0]?.is_idle"
NAMES = """[...Bokeh.documents[0].all_models]
    .filter(model => model.type == "ColumnDataSource")
    .flatMap(source => Array.from(source.data.name ?? []))"""


@pytest.fixture
def page():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("there is no chromium on PATH")
    root = hasattr(os, "geteuid") and os.geteuid() == 0  # for whom Chromium's sandbox does not start
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=OFFLINE, chromium_sandbox=not root)
        page = browser.new_page(viewport={"width": 1400, "height": 800})
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        yield page
        browser.close()


def test_an_open_dashboard_shows_each_level_of_a_run(page, capsys, tmp_path):
    with cluster(2) as client:
        [link] = re.findall(r"Dashboard: (http://127\.0\.0\.1:\d+/status)", capsys.readouterr().err)
        page.goto(link)
        page.wait_for_function(LOADED, polling=200)
        assert not any("_level" in name for name in page.evaluate(NAMES))

        network = learn(simulate(14, 100, seed=1).data, client=client, block_bits=10, progress=False)

        levels = {f"{row.phase}_level{row.level}" for row in network.report.itertuples()}
        assert {"scores_level0", "orders_level0", "orders_level4"} <= levels
        shown = f"levels => levels.every(level => {NAMES}.includes(level))"
        page.wait_for_function(shown, arg=sorted(levels), polling=200)
        page.screenshot(path=tmp_path / "dashboard.png")
        page.close()
