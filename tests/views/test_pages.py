import json
import re
import shutil
import subprocess
from html import unescape

import pytest
from corpus import yardstick
from IPython.core.formatters import DisplayFormatter

import rasplang as rl

GATES = rl.loads('load "gates";')
ODD = ["</script><b>", '"><img src=x>', "$x$"]
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
DRAG = """<script>
const canvas = document.querySelector("canvas"), seen = [canvas.toDataURL()];
const inked = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.filter(Boolean).length;
const moves = [["pointerdown", 10], ["pointermove", 70], ["pointerup", 70], ["pointermove", 200], ["dblclick", 0]];
for (const [type, clientX] of moves) {
  canvas.dispatchEvent(new PointerEvent(type, { clientX, bubbles: true }));
  seen.push(canvas.toDataURL());
}
onload = () => (document.title = JSON.stringify({
  inked, views: seen.map((view) => seen.indexOf(view)), fetched: performance.getEntriesByType("resource").length,
  images: [...document.images].map((image) => image.naturalWidth > 0), text: document.body.innerText,
}));
</script>"""


@pytest.fixture(scope="module")
def results():
    net, model = rl.train(GATES["OR"], arch="transformer"), rl.compile(yardstick("hist"), ODD, 4)
    odd = rl.DFA([(0, ODD[0], 1), (1, ODD[1], 0)], 0, [0])
    found = [rl.state_graph(odd, ODD[:2]), rl.state_graph(net), rl.history(net), rl.accuracy(net), rl.state_map(net)]
    found += [rl.unroll(odd, ODD[:2]), rl.attention(model, ODD), rl.match_heads(model), rl.probe(model)]
    return [*found, rl.compare(model), rl.table([ODD], ODD[0])]


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_the_report_draws_and_turns_in_a_browser_with_no_network(results, tmp_path):
    page = rl.draw([ODD[0], *results, GATES["XOR"]], to=tmp_path / "report.html").path
    page.write_text(page.read_text("utf-8").replace("</body>", DRAG + "</body>"), "utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    dom = subprocess.run([CHROMIUM, *flags, page.as_uri()], capture_output=True, encoding="utf-8", timeout=120).stdout
    found = json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert found["inked"] > 5000 and found["views"][:5] == [0, 0, 2, 2, 2] and found["views"][5] != 2
    assert found["images"] == [True] * 6 and found["fetched"] == 0
    assert all(text in found["text"] for text in ODD)


def test_users_text_is_no_markup_in_a_page(results, tmp_path):
    page = rl.draw([ODD[1], *results], to=tmp_path / "report.html").path.read_text("utf-8")
    assert not any(text in page for text in ODD[:2]) and "http" not in page.replace("http-equiv", "")


@pytest.mark.parametrize(("name", "start"), [("p.pdf", b"%PDF"), ("p.svg", b"<?xml")])
def test_results_share_a_figure(results, tmp_path, name, start):
    assert rl.draw(results, to=tmp_path / name).path.read_bytes().startswith(start)


def test_a_notebook_shows_everything_inline(results, tmp_path):
    def kinds(value):
        return set(DisplayFormatter().format(value)[0]) - {"text/plain"}

    assert all(kinds(result) == {"text/html"} for result in results)
    assert (
        kinds(GATES["XOR"])
        == kinds(rl.draw(rl.parity_network("rumelhart"), to=tmp_path / "p.png"))
        == {"image/svg+xml"}
    )
    assert kinds(rl.draw(results[:1], to=tmp_path / "p.html")) == {"text/html"}
    assert not kinds(rl.parity_network("chiang")) and not kinds(rl.tokens)


def test_only_a_page_takes_any_mix(results, tmp_path):
    with pytest.raises(rl.RaspError, match="cannot share a figure"):
        rl.draw([results[0], GATES["XOR"]], to=tmp_path / "p.png")
