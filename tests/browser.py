"""Opens a report in headless Chromium. The benchmarks use this too."""

import html
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
WINDOW = (1320, 900)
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


def chromium(url, *options, size=WINDOW):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Containers run as root, where Chromium's sandbox will not start.
        command = [CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--hide-scrollbars", *_OFFLINE]
        command += [f"--user-data-dir={profile}", f"--window-size={size[0]},{size[1]}", *options, url]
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
