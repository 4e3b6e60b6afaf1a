"""Shoal in headless Chromium, with WebGPU and without. scripts/check-browser.sh runs this."""

import contextlib
import functools
import http.server
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["SHOAL_BUILD_FOLDER"])
SUITES = re.findall(r"SUITE\((\w+)\)", (BUILD / "suites.h").read_text())
PATIENCE = 300_000  # milliseconds

# SwiftShader, which Chromium carries, stands in for a GPU. Without flags it offers no adapter.
FLAGS = {
    "webgpu": ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"],
    "host": [],
}
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

COUNT_DISPATCHES = """
globalThis.dispatches = 0;
const pass = globalThis.GPUComputePassEncoder?.prototype, real = pass?.dispatchWorkgroups;
if (pass) pass.dispatchWorkgroups = function (...groups) { dispatches++; real.apply(this, groups) };
"""

RUN_SUITE = """async ([args, device, patience]) => {
    const { default: create } = await import("/suites.mjs");
    const lines = [], print = (line) => lines.push(line);
    const status = await new Promise((end) => {
        setTimeout(() => end("it ran out of time"), patience);
        addEventListener("error", (event) => end(event.error.stack));
        addEventListener("unhandledrejection", (event) => end(event.reason.stack));
        const settings = { SHOAL_TEST_DEVICE: device, SHOAL_DEBUG: "verify" };
        const preRun = [({ ENV }) => Object.assign(ENV, settings)];
        create({ arguments: args, print, printErr: print, onExit: end, preRun });
    });
    return [status, lines.filter((line) => !line.startsWith("[ RUN")).join("\\n")];
}"""


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def site():
    handler = functools.partial(QuietHandler, directory=BUILD)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session", params=FLAGS)
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def browser(backend):
    options = {
        "executable_path": shutil.which("chromium"),
        "args": [*FLAGS[backend], ONLY_LOOPBACK],
    }
    with sync_playwright() as tool, contextlib.closing(tool.chromium.launch(**options)) as started:
        yield started


@pytest.fixture
def page(browser, site):
    with contextlib.closing(browser.new_page(base_url=site)) as opened:
        opened.set_default_timeout(PATIENCE)
        yield opened


def sample(document, pattern):
    return re.search(pattern, (ROOT / document).read_text(), re.DOTALL)[1]


@pytest.fixture(scope="session")
def square():
    """The README's C program, built by the manual's command against an installation."""
    folder = BUILD / "square"
    folder.mkdir(exist_ok=True)
    for name in ("square.c", "square.wgsl"):
        (folder / name).write_text(sample("README.md", rf"file={name}\n(.*?)```"))
    # Shoal has a function of this name inside it.
    (folder / "clash.c").write_text("int mutex_lock(void) { return 0; }\n")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder], check=True)
    command = sample("docs/browser.md", r"\n(emcc .*?)\n") + " clash.c"
    environment = {**os.environ, "PKG_CONFIG_PATH": str(folder / "lib/pkgconfig")}
    subprocess.run(command, shell=True, cwd=folder, env=environment, check=True)
    return "/square/square.html"


def first_line(page, path):
    with page.expect_console_message(lambda message: message.type == "log") as printed:
        page.goto(path)
    return printed.value.text


def test_the_readmes_program(page, backend, square, capsys):
    page.add_init_script(COUNT_DISPATCHES)
    answer = first_line(page, square)
    with capsys.disabled():
        print(f"\nsquare.wgsl in Chromium, on {backend}: {answer}")
    assert answer == "0 10 40 90"
    assert (page.evaluate("dispatches") > 0) == (backend == "webgpu")


def test_a_browser_that_has_never_heard_of_webgpu(page, square):
    page.add_init_script("delete Navigator.prototype.gpu")
    assert first_line(page, square) == "0 10 40 90"


@pytest.mark.parametrize("suite", SUITES)
def test_suite(page, backend, suite, capsys):
    if suite.startswith("webgpu") and backend != "webgpu":
        pytest.skip("it is for WebGPU alone")
    page.goto("/")
    status, output = page.evaluate(RUN_SUITE, [[suite], backend, PATIENCE])
    assert status == 0, output
    assert "[       OK ]" in output


class Playground:
    def __init__(self, page):
        self.page = page
        page.goto("/examples/browser/")
        self.first_report = self.ending("done")

    def ending(self, state):
        body = self.page.locator("body")
        expect(body).to_have_attribute(
            "data-state", re.compile("done|failed|stop"), timeout=PATIENCE
        )
        report = self.page.inner_text("#report")
        assert body.get_attribute("data-state") == state, report
        return report

    def start(self, statements):
        self.page.fill(
            "#source",
            "@group(0) @binding(0) var picture: texture_storage_2d<rgba8unorm, write>;\n"
            "@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
            f"{statements}\n}}",
        )
        self.page.click("#run")

    def run(self, statements, state):
        self.start(statements)
        return self.ending(state)

    def pixel(self, x, y):
        context = "document.getElementById('picture').getContext('2d')"
        return self.page.evaluate(f"[...{context}.getImageData({x}, {y}, 1, 1).data]")


GRADIENT = "textureStore(picture, id.xy, vec4f(vec2f(id.xy % 256) / 255, 0, 1));"


def test_the_page_shows_a_picture_or_an_error(page, backend):
    playground = Playground(page)
    assert f"on {backend}" in playground.first_report
    assert playground.pixel(0, 0) != playground.pixel(256, 256)
    page.screenshot(path=BUILD / f"playground-{backend}.png")

    report = playground.run("let colour = <b>missing</b>;", "failed")
    assert "kernel:3:" in report and "<b>missing</b>" in report
    page.screenshot(path=BUILD / f"playground-{backend}-error.png")

    outside = "var a: array<f32, 4>; a[id.x] = 1; textureStore(picture, id.xy, vec4f(a[0]));"
    assert "kernel:3" in playground.run(outside, "failed")

    printing = GRADIENT + "if all(id.xy == vec2u(3, 5)) { print(id.x * 1000 + id.y); }"
    assert "3005" in playground.run(printing, "done")
    assert playground.pixel(300, 200) == [44, 200, 0, 255]


def test_an_endless_kernel_can_be_stopped(page, backend):
    if backend == "webgpu":
        pytest.skip("only the browser's watchdog can take a kernel off the GPU")
    playground = Playground(page)
    playground.start("for (var n = id.x; n != 1000; n = (n + 1) % 999) {" + GRADIENT + "}")
    page.wait_for_timeout(500)
    page.click("#run")
    playground.ending("stopped")
    playground.run(GRADIENT, "done")
    assert playground.pixel(7, 9) == [7, 9, 0, 255]
