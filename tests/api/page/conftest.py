"""The web page in Chromium. A script error, or a request to another machine, fails the test."""

import json
import shutil
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from attn_pinn.api.app import create_app
from benchmarks.cluster import PATIENCE, free_port, until


class Tab:
    """A Playwright page, with the moves that users make on this one."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def press(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True).filter(visible=True)

    def at(self, pointer):
        """The form's input for a place in the spec; with " kind" after it, its menu."""
        return self.page.locator(f'[name="{pointer}"]')

    def card(self, title):
        return self.page.locator("section", has=self.page.get_by_role("heading", name=title, exact=True))

    @property
    def alert(self):
        return self.page.locator("main .notice.bad:not(:empty)")

    def write(self, spec):
        """Paste over all that the code editor holds."""
        self.page.locator(".view-lines").click()
        self.page.keyboard.press("Control+A")
        self.page.keyboard.press("Delete")
        text = spec if isinstance(spec, str) else json.dumps(spec)
        self.page.evaluate("text => monaco.editor.getEditors()[0].trigger('test', 'paste', {text})", text)

    def spec(self):
        """What the code editor holds."""
        expect(self.page.locator(".line-numbers").first).to_be_visible()
        return json.loads(self.page.evaluate("monaco.editor.getEditors()[0].getValue()"))

    def traces(self, within):
        """The lines of each chart inside an element."""
        script = """plots => plots.map(plot => plot.data.map(
            ({name, x, y, line}) => ({name, x, y, colour: line?.color, axis: plot.layout.yaxis.title.text})))"""
        return within.locator(".js-plotly-plot").evaluate_all(script)

    def download(self, button, folder):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(path := folder / download.value.suggested_filename)
        return path

    def opened(self, kind):
        """The id of the job or sweep to which the page has gone."""
        self.page.wait_for_url(f"**/#/{kind}/*")
        return self.page.url.split("/")[-1]


@pytest.fixture(scope="package")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield chromium.new_context(viewport={"width": 1400, "height": 1000})


@pytest.fixture
def tab(browser):
    page, faults = browser.new_page(), []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
    local = ("http://127.0.0.1:", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    page.on("dialog", lambda dialog: dialog.accept())
    yield Tab(page)
    page.close()
    assert faults == []


@pytest.fixture(scope="package")
def idle_port():
    """One for all tests, so that the browser keeps the libraries."""
    return free_port()


@pytest.fixture
def idle(store, idle_port, tab):
    """The address of an API without a worker, on the store that `client` has."""
    config = uvicorn.Config(create_app(store), port=idle_port, log_config=None, timeout_graceful_shutdown=0)
    api = uvicorn.Server(config)
    (thread := threading.Thread(target=api.run)).start()
    until(lambda: api.started)
    yield f"http://127.0.0.1:{idle_port}"
    tab.close()  # Its editor may still be loading, and would report the server's end as an error.
    api.should_exit = True
    thread.join()


@pytest.fixture(scope="package")
def solve(server):
    """Solves a coarse flow on the shared server, and gives its id."""

    def solve(name, problem, **output):
        spec = {"name": name, "problem": problem, "training": {"tolerance": 0.05}}
        return server.wait(server.submit(spec | {"output": {"nx": 17, "ny": 17, "nt": 3} | output}))["id"]

    return solve
