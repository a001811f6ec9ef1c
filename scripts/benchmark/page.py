"""The page of a generated 10-hour video in Chromium, from its link until it can be used."""

import shutil
import time
from statistics import median
from threading import Thread

from playwright.sync_api import sync_playwright

from run import CHROMIUM
from scripts.benchmark.bench import Bench, say
from scripts.make_store import write_store
from vtgraph.web.server import Server

_IS_USABLE = """() => new Promise(function check(done) {
    const parts = [".lines [aria-current]", ".track.level-3 [aria-current]", ".card.level-3 dl"];
    if (parts.every((part) => document.querySelector(part))) done(performance.now());
    else requestAnimationFrame(() => check(done));
})"""


def run(bench: Bench) -> None:
    folder = bench.work / bench.fresh("page")
    write_store(folder / "store", 1, (60, 10, 30))
    with bench.library("page/library") as library, sync_playwright() as playwright:
        (video,) = library.import_trees(folder / "store", vectors=False).videos
        Thread(target=(server := Server(library, 0)).serve_forever, daemon=True).start()
        found = next(filter(None, map(shutil.which, CHROMIUM)), None)
        browser, times = playwright.chromium.launch(executable_path=found), []
        for hour in range(10):
            page = browser.new_page()  # with an empty cache
            page.add_init_script(f"localStorage.setItem('token', '{server.token}')")
            time.sleep(4)
            page.goto(
                f"{server.origin}/#/video/{video.id}?t={hour * 3600 + 90}", wait_until="commit"
            )
            times.append(page.evaluate(_IS_USABLE))
            page.close()
        server.should_exit = True
    first, *rest = map(round, times)
    say(f"{video.nodes:,} nodes. First {first} ms; then median {median(rest)}, most {max(rest)}.")
