"""Headless Chromium, driven by its DevTools protocol over a pipe: no port and no package."""

import json
import os
import select
import shutil
import subprocess

NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
FLAGS = (
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    # Otherwise input is dropped until a page has been painted, which on a busy machine is late.
    "--allow-pre-commit-input",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
)


def find_browser():
    found = [os.environ.get("PARSEGYM_TEST_BROWSER"), *map(shutil.which, NAMES)]
    return next(filter(None, found), None)


class Browser:
    def __init__(self, program, profile):
        # Chromium will not start its sandbox as root.
        flags = [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # It reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, *flags]
        self.process = subprocess.Popen(command, stdin=-1, stdout=-1, bufsize=0)
        self.events, self.unread, self.count, self.session = [], b"", 0, {}
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")

    def close(self):
        """Chromium ends when its pipe does."""
        self.process.communicate(timeout=60)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], 120)[0], "the browser hangs"
            chunk = self.process.stdout.read(1 << 20)
            assert chunk, "the browser has ended"
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def send(self, method, **params):
        self.count += 1
        message = {"id": self.count, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.count:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, path, scripts=True, scheme="light", size=(1200, 900)):
        self.send("Emulation.setScriptExecutionDisabled", value=not scripts)
        media = {"prefers-color-scheme": scheme, "prefers-reduced-motion": "reduce"}
        features = [{"name": name, "value": value} for name, value in media.items()]
        self.send("Emulation.setEmulatedMedia", features=features)
        self.resize(*size)
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.paint()

    def resize(self, width, height):
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **screen)

    def paint(self):
        """Waits for a frame. Before that, nothing is wrapped and the pointer has nothing to hit."""
        corner = {"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1}
        self.send("Page.captureScreenshot", format="jpeg", quality=0, clip=corner)

    def run(self, code):
        answer = self.send(
            "Runtime.evaluate", expression=code, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def press(self, key, shift=False):
        for kind in ("keyDown", "keyUp"):
            self.send("Input.dispatchKeyEvent", type=kind, key=key, modifiers=8 * shift)

    def point(self, selector, across=0.5):
        x, y, width, height = self.run(
            f"(({{x, y, width, height}}) => [x, y, width, height])"
            f"(document.querySelector({json.dumps(selector)}).getBoundingClientRect())"
        )
        place = {"x": x + across * width, "y": y + height / 2}
        self.send("Input.dispatchMouseEvent", type="mouseMoved", **place)
        return place

    def click(self, selector, across=0.5):
        place = self.point(selector, across)
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def type(self, selector, text):
        self.run(f"document.querySelector({json.dumps(selector)}).select()")
        self.send("Input.insertText", text=text)
        self.paint()

    def complaints(self):
        """Console messages, blocked content, exceptions and dialogs since the page was opened."""
        return self.seen(
            "Log.entryAdded",
            "Runtime.consoleAPICalled",
            "Runtime.exceptionThrown",
            "Page.javascriptDialogOpening",
        )

    def requests(self):
        return [event["request"]["url"] for event in self.seen("Network.requestWillBeSent")]


def each(page, selector, expression):
    """The expression's value for each element ``e`` that takes up room on the page."""
    found = f"[...document.querySelectorAll({json.dumps(selector)})]"
    return page.run(f"{found}.filter(e => e.getBoundingClientRect().width).map(e => {expression})")


def texts(page, selector):
    return each(page, selector, "e.textContent")


def drawn(page, selector="#s1 g"):
    """Each mark but the words and their numbers, as its layer, head, word and text."""
    ends = "${e.dataset.head}>${e.dataset.word}"
    name = f"`${{e.classList[0].slice(3)}} {ends} ${{e.querySelector('text').textContent}}`"
    return set(each(page, selector + ":not(.pg-word, .pg-number)", name))
