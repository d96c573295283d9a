"""One small way to use a page, in Chromium through Playwright and in Firefox through WebDriver BiDi.

Playwright drives only its own build of Firefox, and not the one that people have.
"""

import base64
import json
import subprocess
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from playwright.sync_api import Error as PlaywrightError
from websockets.sync.client import connect

PATIENCE = 120  # seconds
ENTER = "\ue007"
_PREFERENCES = {
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "network.dns.disabled": True,  # It has no business anywhere but on this machine.
}
_FIND = """(selector, text) => document.body.ariaBusy === "true" ? null : [...document.querySelectorAll(selector)]
    .find((one) => one.checkVisibility() && !one.disabled && one.innerText.includes(text))"""


class PageGone(Exception):
    """A script could not run, as happens while one page gives way to the next."""


def wait_for(find, describe):
    end = time.monotonic() + PATIENCE
    while time.monotonic() < end:
        with suppress(PageGone):
            if found := find():
                return found
        time.sleep(0.06)
    raise AssertionError(describe())


class Tab:
    """A browser adds `goto`, `run`, `click_at`, `type` and `downloaded`."""

    def on(self, selector, text="", do="true"):
        """Wait until the page is idle and shows such an element, then work out an expression of that `one`."""
        script = f"((one) => one && ({do}))(({_FIND})({json.dumps(selector)}, {json.dumps(text)}))"
        return wait_for(
            lambda: self.run(script), lambda: f"No {selector} {text}: {self.run('document.body.innerText')}"
        )

    def click(self, text, selector="a, button, label, summary"):
        middle = "((box) => [box.x + box.width / 2, box.y + box.height / 2])(one.getClientRects()[0])"
        self.click_at(*self.on(selector, text, f"one.scrollIntoView({{block: 'center'}}), {middle}"))

    def choose(self, label, option, within=""):
        index = f"[...one.control.options].findIndex((own) => own.text.includes({json.dumps(option)}))"
        change = "one.control.dispatchEvent(new Event('change', {bubbles: true}))"
        self.on(f"{within} label", label, f"{index} >= 0 && (one.control.selectedIndex = {index}, {change})")

    def drop(self, *paths):
        files = {path.name: base64.b64encode(path.read_bytes()).decode() for path in paths}
        script = f"""(() => {{
            const dataTransfer = new DataTransfer();
            for (const [name, bytes] of Object.entries({json.dumps(files)}))
                dataTransfer.items.add(new File([Uint8Array.from(atob(bytes), (one) => one.charCodeAt())], name));
            return !one.dispatchEvent(new DragEvent("drop", {{dataTransfer, bubbles: true, cancelable: true}}));
        }})()"""
        self.on(".drop", do=script)


class ChromiumTab(Tab):
    def __init__(self, page):
        self._page, self.goto, self.click_at = page, page.goto, page.mouse.click
        self._downloads = []
        page.on("download", lambda download: self._downloads.append(download))

    def run(self, expression):
        try:
            return self._page.evaluate(expression)
        except PlaywrightError as error:
            raise PageGone(error) from None

    def type(self, text):
        self._page.keyboard.type(text.replace(ENTER, "\n"))

    def downloaded(self, name):
        wait_for(lambda: self.run("true") and self._downloads, lambda: f"{name} was not downloaded.")
        assert self._downloads[0].suggested_filename == name
        return Path(self._downloads.pop().path()).read_bytes()


class FirefoxTab(Tab):
    def __init__(self, socket, downloads):
        self._socket, self._downloads, self._ids = socket, downloads, count(1)
        self._ask("session.new", capabilities={})
        self._context = self._ask("browsingContext.create", type="tab")["context"]

    def _ask(self, method, **params):
        self._socket.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._socket.recv(PATIENCE))
        if reply["type"] == "error" or reply["result"].get("type") == "exception":
            raise PageGone(reply)
        return reply["result"]

    def _act(self, kind, *actions):
        self._ask(
            "input.performActions", context=self._context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def goto(self, address):
        self._ask("browsingContext.navigate", context=self._context, url=address, wait="complete")

    def run(self, expression):
        script, target = f"JSON.stringify(({expression}) ?? null)", {"context": self._context}
        reply = self._ask("script.evaluate", expression=script, target=target, awaitPromise=False)
        return json.loads(reply["result"]["value"])

    def click_at(self, x, y):
        press = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", {"type": "pointerMove", "x": int(x), "y": int(y)}, *press)

    def type(self, text):
        self._act("key", *({"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")))

    def downloaded(self, name):
        file = self._downloads / name
        wait_for(lambda: list(self._downloads.iterdir()) == [file] and file.stat().st_size, lambda: f"No {name} came.")
        content = file.read_bytes()
        file.unlink()
        return content


@contextmanager
def firefox(program, folder):
    profile, downloads = folder / "profile", folder / "downloads"
    for own in (profile, downloads):
        own.mkdir()
    preferences = _PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    with (
        (log := folder / "log.txt").open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=out) as process,
    ):
        try:
            said = wait_for(lambda: log.read_text().partition("BiDi listening on ")[2], log.read_text)
            with connect(f"{said.split()[0]}/session", proxy=None, max_size=None) as socket:
                yield FirefoxTab(socket, downloads)
        finally:
            process.terminate()
