"""The editor in a real browser, worked as a user would. The benchmark uses it too."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from leastwise.editor import Workbench, serving

CHROMIUM = shutil.which("chromium")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


@contextmanager
def editing(browser, path, images):
    """Give the open page. It must raise no error, and ask for nothing from elsewhere."""
    with (
        serving(Workbench(path, images)) as address,
        browser.new_page(viewport={"width": 1440, "height": 860}) as page,
    ):
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        yield Editor(page).settle()
        assert errors == []
        assert all(url.startswith(address) for url in requests)


class Editor:
    """Points are (x, y) in px of the image."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]")
        return self

    def on_screen(self, point):
        return self.page.evaluate(
            """([x, y]) => {
                const at = new DOMPoint(x, y).matrixTransform(stage.firstChild.getScreenCTM());
                return [at.x, at.y];
            }""",
            list(point),
        )

    def click(self, point, *others):
        """Click the first point, and shift-click the others."""
        self.page.mouse.click(*self.on_screen(point))
        self.page.keyboard.down("Shift")
        for other in others:
            self.page.mouse.click(*self.on_screen(other))
        self.page.keyboard.up("Shift")
        self.settle()

    def drag(self, start, end):
        start, end = self.on_screen(start), self.on_screen(end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def type(self, label, text):
        self.field(label).fill(str(text))
        self.field(label).blur()
        self.settle()

    def text(self, selector):
        return self.page.locator(selector).all_text_contents()

    @property
    def verdicts(self):
        return self.text("#samples .badge")
