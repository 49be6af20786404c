"""A report in a browser, used as a reader would use it."""

import json
import sys

from harness import SOURCE, hotheap

sys.path.append(str(SOURCE / "bench"))
from runner.chromium import Chromium  # noqa: E402

ROW_HEIGHT = 19


class Page(Chromium):
    def __init__(self, directory):
        super().__init__(directory / "chromium")
        self.directory = directory
        self.made = 0
        for domain in ("Runtime", "Log", "Network"):
            self.call(domain + ".enable")

    def report(self, *arguments, fragment=""):
        self.made += 1
        self.path = self.directory / f"report {self.made}.html"
        hotheap("report", "-o", self.path, *arguments)
        self.open(fragment)

    def open(self, fragment):
        self.load(f"{self.path.as_uri()}#{fragment.removeprefix('#')}")
        self.wait_for("document.querySelector('#view .card')")

    def go(self, fragment):
        """Edits the address."""
        self.evaluate(f"location.hash = {json.dumps(fragment)}")

    def back(self):
        self.evaluate("new Promise((done) => { onpopstate = () => done(); history.back(); })")

    def complaints(self):
        """Takes what went to the console, dialogs, and requests for anything but the page."""
        events, self.events = self.events, []
        bad = (
            "Runtime.consoleAPICalled",
            "Runtime.exceptionThrown",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        )
        return [
            event
            for event in events
            if event["method"] in bad
            or event["method"] == "Network.requestWillBeSent"
            and not event["params"]["request"]["url"].startswith(("data:", self.directory.as_uri()))
        ]

    def each(self, selector, expression):
        """The expression's value for each element `it`."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => {expression})"
        )

    def texts(self, selector):
        return self.each(selector, r"(it.innerText ?? it.textContent).replace(/\s+/g, ' ').trim()")

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def cells(self, section):
        return self.each(f"{section} tbody tr", "[...it.cells].map((cell) => cell.textContent)")

    def values(self, section):
        """The exact values of each row of a table, by function."""
        while self.each(f"{section} .more:not([hidden])", "it.click()"):
            pass
        return dict(
            self.each(
                f"{section} tbody tr",
                """[it.querySelector('th a').textContent,
            [...it.querySelectorAll('[data-value]')].map((cell) => Number(cell.dataset.value))]""",
            )
        )

    def place(self, selector, across=0.5, down=None):
        """A point of the first such element, which is scrolled into view."""
        box = self.evaluate(
            f"""(() => {{
            const it = document.querySelector({json.dumps(selector)});
            it.scrollIntoView({{block: 'nearest'}});
            return it.getBoundingClientRect().toJSON();
        }})()"""
        )
        return box["x"] + across * box["width"], box["y"] + (down or box["height"] / 2)

    def click_on(self, selector):
        self.click(*self.place(selector))

    def frame(self, across, line):
        return self.place("#flame", across, (line + 0.5) * ROW_HEIGHT)

    def hover(self, across, line):
        """The tooltip of the flame graph at a place."""
        self.mouse("Moved", *self.frame(across, line))
        return self.text("#tooltip")

    def pixel(self, across, line):
        """Reads a copy, since Chromium warns of a canvas that is read twice."""
        return self.each(
            "#flame canvas",
            f"""{{
            const pen = new OffscreenCanvas(1, 1).getContext('2d');
            pen.drawImage(it, -Math.round({across} * it.width), -{line * ROW_HEIGHT + 1});
            return [...pen.getImageData(0, 0, 1, 1).data];
        }}""",
        )[0][:3]

    def pick(self, picker, text):
        self.each(
            f"#{picker}",
            f"""(
            it.value = [...it.options].find((option) => option.text === {json.dumps(text)}).value,
            it.dispatchEvent(new Event('change')))""",
        )
