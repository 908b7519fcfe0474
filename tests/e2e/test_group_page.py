"""The page of `spoor group --html`, in Debian's headless Chromium."""
import html.parser
import json
import os
import random
import shutil
import time
from pathlib import Path

import pytest
from fleets import crash_in, shop_fleet
from harness import sh

HOSTILE = ["</script><script>document.title='owned'</script>", "<!--<script>", "{{data}}",
           "<img src=x onerror=\"document.title='owned'\">", "a&amp.b\u202e"]


@pytest.mark.sanitized
def test_no_name_becomes_markup():
    class Tags(html.parser.HTMLParser):
        def __init__(self, path):
            super().__init__()
            self.tags = []
            self.feed(Path(path).read_text())

        def handle_starttag(self, tag, attributes):
            assert not {"src", "href"} & set(dict(attributes))
            self.tags.append(tag)

    assert sh("spoor group --html tame.html", crash_in("f")) == ""
    sh("spoor group --html page.html", "".join(crash_in(name, cause=name) for name in HOSTILE))
    assert Tags("page.html").tags == Tags("tame.html").tags
    data = Path("page.html").read_text().split('type="application/json">')[1].split("</script>")[0]
    assert "<" not in data and HOSTILE[0] in json.loads(data)["texts"]


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
                 "disable-background-networking", "disable-component-update", "no-proxy-server",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost", "window-size=1280,1000",
                 *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


class Page:
    """Screenshots are left in the test's folder."""

    def __init__(self, browser, words="", reports=""):
        sh(f"spoor group --html page.html {words}", reports)
        self.browser = browser
        began = time.monotonic()
        browser.get(Path("page.html").resolve().as_uri())
        self.load_seconds = time.monotonic() - began

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)",
            selector)

    def frame(self, label):
        return self.all(".frame")[self.texts(".frame").index(label)]

    def share_of(self, label):
        return self.frame(label).size["width"] / self.one("#flame").size["width"]

    def shoot(self, name):
        assert self.browser.get_log("browser") == []
        assert self.browser.save_screenshot(f"{name}.png")


@pytest.mark.full
def test_search_and_zoom(browser, tmp_path_factory):
    fleet = shop_fleet(tmp_path_factory)
    page = Page(browser, f"--debug-dir {fleet}/symbols {fleet}/crashes.json")
    assert page.texts("#totals") == ["48 crashes in 7 groups"]
    assert page.texts(".size") == [f"{count} crashes" for count in (15, 12, 6, 6, 3, 3, 3)]
    page.one("summary").click()
    assert "shop.cpp:" in page.one(".example").text and len(page.all(".example tr")) < 20
    assert page.share_of("shop::walk") == pytest.approx(12 / 48, abs=0.01)
    page.shoot("start")

    page.frame("shop::check").click()
    assert page.share_of("shop::check") == 1 and "shop::walk" not in page.texts(".frame")
    assert page.texts("#pointed")[0].startswith("3 stacks (6.3%)")
    page.shoot("zoomed")
    page.one("#reset").click()
    assert page.share_of("shop::check") == pytest.approx(3 / 48, abs=0.01)

    page.one("body").send_keys("/")
    browser.switch_to.active_element.send_keys("WALK")
    assert page.texts(".frame.match") == ["shop::walk"]
    assert page.texts("#matched, #listed") == ["25.0% match", "1 of 7 groups"]
    page.one("summary").click()
    assert "899 more frames" in page.one(".example").text
    page.shoot("searched")
    page.one("details button").click()
    assert page.share_of("shop::walk") == 1
    page.one("#all-groups").click()
    assert page.share_of("shop::walk") < 1


@pytest.mark.full
def test_leaks_are_as_wide_as_their_bytes(browser):
    leaks = [{"bytes": size, "blocks": 1, "frames": [{"function": name}]}
             for name, size in (("big", 3072), ("small", 512), ("small", 512))]
    page = Page(browser, reports=json.dumps({"format": 1, "kind": "leaks", "leaks": leaks}))
    assert page.texts(".size") == ["3.0 KiB", "1.0 KiB"]
    assert page.share_of("big") == pytest.approx(3 / 4, abs=0.01)
    page.one("option[value=count]").click()
    assert page.share_of("big") == pytest.approx(1 / 3, abs=0.01)
    page.shoot("leaks")


@pytest.mark.full
def test_hostile_names_stay_text(browser):
    page = Page(browser, reports="".join(
        crash_in({"function": name, "file": name, "line": 1}, cause=name, modules=[{"path": name}])
        for name in HOSTILE))
    for summary in page.all("summary"):
        summary.click()
    shown = page.one("#groups").text
    assert all(name in shown for name in HOSTILE[:-1]) and "a&amp.b\\xe2\\x80\\xae" in shown
    assert "owned" not in browser.title and not page.all("img") and len(page.all("script")) == 2
    page.shoot("hostile")


@pytest.mark.full
def test_thousands_of_groups(browser):
    draw = random.Random(1)
    page = Page(browser, reports="".join(
        crash_in(f"bug_{number}", *(f"layer{layer}_{int(draw.paretovariate(2))}"
                                    for layer in range(25, 0, -1)), "main")
        for number in range(5000)))
    assert page.load_seconds < 10 and len(page.all("details")) == 100
    page.shoot("thousands")
    page.one("#more").click()
    assert len(page.all("details")) == 200
    page.one("#search").send_keys("bug_4999")
    assert page.texts("#listed") == ["1 of 5,000 groups"]


@pytest.mark.full
def test_no_groups(browser):
    page = Page(browser)
    assert page.texts("#totals") == ["Nothing in 0 groups"]
    page.shoot("empty")
