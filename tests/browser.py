"""Opens a report in headless Chromium. The benchmarks use this too."""

import html
import json
import os
import re
import select
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
WINDOW = (1320, 900)
ALT, CONTROL, SHIFT = 1, 2, 8
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "ArrowDown": 40, "Delete": 46, "z": 90}
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
_WATCH = "<script>const errors = []; addEventListener('error', (e) => errors.push(e.message));</script>"
_ASK = """<script>
const answer = (() => { try { %s } catch (error) { errors.push(error.stack); } })();
document.body.appendChild(document.createElement("output")).append(JSON.stringify([errors, answer]));
document.getElementById("payload").remove();
</script></body>"""


def _command(profile, size):
    # Containers run as root, where Chromium's sandbox will not start.
    command = [CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars", *_OFFLINE]
    return [*command, f"--user-data-dir={profile}", f"--window-size={size[0]},{size[1]}"]


def chromium(url, *options, size=WINDOW):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [*_command(profile, size), *options, url]
        return subprocess.run(command, capture_output=True, check=True, timeout=180).stdout.decode()


def ask(report, script, fragment=""):
    """Run the body of a JavaScript function in the opened report, and return its result."""
    page = report.read_text("utf-8").replace("<body>", f"<body>{_WATCH}", 1).replace("</body>", _ASK % script)
    with tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder, "report.html")).write_text(page, "utf-8")
        shown = chromium(copy.as_uri() + fragment, "--dump-dom")
    errors, answer = json.loads(html.unescape(re.search("<output>(.*)</output>", shown, re.DOTALL)[1]))
    assert not errors, errors
    return answer


class Tab:
    """A page under a user's mouse and keyboard, through the DevTools protocol on a pair of pipes."""

    def __init__(self, process, downloads):
        self._process, self._downloads = process, downloads
        self._session, self._unread, self._events = {}, b"", []
        self.send(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads), eventsEnabled=True
        )
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        self.send("Page.enable")
        self.send("Runtime.enable")
        self.send("Performance.enable")
        self.send("Page.setInterceptFileChooserDialog", enabled=True)

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        os.write(self._process.stdin.fileno(), json.dumps(message).encode() + b"\0")
        while "id" not in (answer := self._receive()):
            self._events.append(answer)
        assert "error" not in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], 180)[0], "Chromium does not answer"
            more = os.read(self._process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        return message

    def _wait_for(self, method, **wanted):
        while True:
            event = self._events.pop(0) if self._events else self._receive()
            if event["method"] == method and wanted.items() <= event["params"].items():
                return event["params"]

    def open(self, url):
        self._events.clear()
        self.send("Page.navigate", url=url)
        self._wait_for("Page.loadEventFired")

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map((node) => node.textContent)")

    def drag(self, selector, start, end, modifiers=0):
        """Places are shares of the element's width and height."""
        node = f"document.querySelector({selector!r})"
        box = self.value(
            f"{node}.scrollIntoView({{ block: 'center' }}), {node}.getBoundingClientRect().toJSON()"
        )
        for kind, (across, down) in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            place = {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}
            self.send(
                "Input.dispatchMouseEvent",
                type=kind,
                **place,
                button="left",
                clickCount=1,
                modifiers=modifiers,
            )

    def click(self, selector, modifiers=0):
        self.drag(selector, (0.5, 0.5), (0.5, 0.5), modifiers)

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = {"Enter": "\r", " ": " "}.get(key, "")
            for kind in ("keyDown", "keyUp"):
                code = _KEY_CODES[key]
                self.send(
                    "Input.dispatchKeyEvent",
                    type=kind,
                    key=key,
                    text=text,
                    windowsVirtualKeyCode=code,
                    modifiers=modifiers,
                )

    def give_file(self, path):
        """Answers the dialog that the page has opened."""
        node = self._wait_for("Page.fileChooserOpened")["backendNodeId"]
        self.send("DOM.setFileInputFiles", files=[str(path)], backendNodeId=node)

    def download(self):
        name = self._wait_for("Browser.downloadWillBegin")["suggestedFilename"]
        self._wait_for("Browser.downloadProgress", state="completed")
        return self._downloads / name


@contextmanager
def opened(report, fragment="", size=WINDOW):
    """A `Tab` with the report, which saves its downloads beside the report."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium wants the pipes as descriptors 3 and 4.
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 >/dev/null 2>&1',
            "sh",
            *_command(profile, size),
            "--remote-debugging-pipe",
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                tab = Tab(process, report.parent)
                tab.open(report.as_uri() + fragment)
                yield tab
            finally:
                process.terminate()
