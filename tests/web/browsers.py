"""Finding and starting Chromium, or the Firefox that the variable FIREFOX names."""

import os
import shutil

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_FEATURES_OFF = (
    # Each new window would start renderers for an address bar that nobody sees, which doubles the cost of a visit.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "SpareRendererForSitePerProcess",
    # Our list replaces Playwright's, so it repeats those that steady navigation or stop calls to other hosts.
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "PaintHolding",
    "AimEnabled",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
)

NO_CHROMIUM = "No Chromium was found. Put `chromium` on PATH, or its path in the variable CHROMIUM."


def find_chromium():
    names = [os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else _NAMES
    return next(filter(None, map(shutil.which, names)), None)


async def launch(playwright):
    if firefox := os.environ.get("FIREFOX"):
        # This channel speaks WebDriver BiDi, so it drives an ordinary Firefox and not Playwright's own build.
        return await playwright.firefox.launch(channel="moz-firefox", executable_path=shutil.which(firefox))
    flags = [*_QUIET, f"--disable-features={','.join(_FEATURES_OFF)}"]
    return await playwright.chromium.launch(executable_path=find_chromium(), args=flags)
