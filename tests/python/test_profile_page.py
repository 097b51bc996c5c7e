"""The page of `kaon profile --html`, in a real browser."""

import html
import json
import re
import shutil
import subprocess

import pytest

import cli_support as cli
import kaon
from diagnostics_support import HOSTILE, hostile_layers, layers, save_case, weights

BROWSER = shutil.which("chromium-headless-shell")
pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs chromium-headless-shell")

# Uses the page as a reader would, and leaves what it saw in the document.
VISIT = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const column = (index) => all("#steps tbody tr:not([hidden])").map((row) => row.cells[index].textContent);
const seen = { errors, title: document.title, images: all("img").length, from: column(8) };
seen.marks = ["strip", "roofline", "memory"].map((id) => all(`#${id} .mark`).length);
seen.roofs = all(".roof").length;
seen.outside = all(".mark").filter((mark) => {
  const [inner, outer] = [mark, mark.ownerSVGElement].map((element) => element.getBoundingClientRect());
  return inner.left < outer.left || inner.right > outer.right ||
    inner.top < outer.top || inner.bottom > outer.bottom;
}).length;
seen.undefined = /NaN|Infinity|undefined/.test(all("header, main").map((part) => part.innerHTML).join());
all("#steps th")[6].click();
seen.sorted = column(6);
all("#strip .mark")[0]?.dispatchEvent(new PointerEvent("pointerenter"));
seen.tip = document.getElementById("tip").textContent;
seen.lit = all(".lit").map((element) => element.tagName.toLowerCase());
Object.assign(document.getElementById("filter"), { value: "reducesum" }).dispatchEvent(new Event("input"));
seen.filtered = column(7);
document.body.append(Object.assign(document.createElement("output"), { textContent: JSON.stringify(seen) }));
</script>"""
LISTEN = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"


def visit(page, folder):
    path = folder / "visited.html"
    path.write_text(page.replace("<body>", "<body>" + LISTEN, 1) + VISIT, encoding="utf-8")
    # Chromium's sandbox does not start as root. No name resolves, so the browser reaches nothing.
    options = [
        "--no-sandbox",
        "--disable-gpu",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1200,900",
    ]
    command = [BROWSER, *options, f"--user-data-dir={folder / 'browser'}", "--dump-dom", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))
    assert (seen["errors"], seen["undefined"], seen["outside"]) == ([], False, 0)
    return seen


def test_the_page_draws_every_step_and_keeps_names_as_text(tmp_path):
    case = save_case(tmp_path / '<b>"case', hostile_layers(), weights(200, 8))
    cli.kaon("profile", case, "--passes", 3, "--html", tmp_path / "page.html")
    seen = visit((tmp_path / "page.html").read_text(encoding="utf-8"), tmp_path)
    assert (seen["title"], seen["images"]) == ('<b>"case · Kaon profile', 0)
    assert f"Tanh {HOSTILE}4, Mul {HOSTILE}5" in seen["from"]
    assert (seen["marks"], seen["roofs"]) == ([5, 5, 2], 2)
    assert seen["sorted"] == list("01234")
    assert seen["tip"].startswith("Step 0: Dense") and seen["tip"].endswith(f"Relu {HOSTILE}2")
    assert seen["lit"] == ["rect", "circle", "tr"]
    assert seen["filtered"] == ["Reduce"]


def test_the_page_of_an_empty_profile(tmp_path):
    seen = visit(kaon.InferenceSession(layers(), profile=True).profile().to_html(), tmp_path)
    assert (seen["from"], seen["marks"]) == ([], [0, 0, 0])
