"""Exported pages, in Chromium."""
import os
import shutil
import sys
import unittest

from commands import is_installed, require, tilestep
from shown import Cast, folder, output_of
from terminal import Terminal

require("chromium", "chromedriver", "tmux")
try:
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service
    from selenium.webdriver.common.keys import Keys
    from selenium.webdriver.support.ui import Select, WebDriverWait
except ImportError:
    if sys.executable != "/usr/bin/python3":  # the one that Debian's python3-selenium is for
        os.execv("/usr/bin/python3", ["/usr/bin/python3", *sys.argv])
    print("SKIPPED: Python's selenium is not installed")
    sys.exit(77)


def setUpModule():
    global browser
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,900",
                 "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    browser = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    unittest.addModuleCleanup(browser.quit)


def exported(name, *arguments):
    path = folder() / name
    output_of("export", *arguments, "-o", str(path))
    return path


def visit(address):
    browser.get("about:blank")
    browser.get(address)


def shown():
    rows = browser.execute_script(
        "return [...document.getElementById('screen').children].map(row => row.textContent)")
    return [row.rstrip() for row in rows]


def drawn(*arguments):
    """What the explorer draws, less its bottom bar."""
    return [screen.splitlines()[:-1] for screen in Cast(*arguments).screens()]


def press(*keys):
    webdriver.ActionChains(browser).send_keys(*keys).perform()


def touch(start, end):
    for kind, points in ("touchStart", [start]), ("touchMove", [end]), ("touchEnd", []):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {
            "type": kind, "touchPoints": [{"x": x, "y": 100} for x in points]})


def wait_for(screen):
    WebDriverWait(browser, 30, 0.05).until(lambda _: shown() == screen)


class Page(unittest.TestCase):
    def tearDown(self):
        self.assertEqual([entry for entry in browser.get_log("browser")
                          if entry["level"] == "SEVERE"], [])
        self.assertEqual(browser.execute_script(
            "return performance.getEntriesByType('resource').length"), 0)

    def test_keys_lead_through_every_variant_as_the_explorer_draws_it_and_back(self):
        screens = drawn("matmul")
        self.assertIn("matmul:naive", screens[-1][0])
        visit(exported("matmul.html", "matmul").as_uri())
        for screen in screens:
            self.assertEqual(shown(), screen)
            press(Keys.RIGHT)
        press(Keys.LEFT)
        self.assertEqual(shown(), screens[-2])
        press(Keys.HOME, "n", Keys.SPACE)
        self.assertEqual(shown(), screens[2])

    def test_a_link_leads_to_a_question_and_another_to_its_answer(self):
        page = exported("sync.html", "two-block-sync").as_uri()
        visit(page + "#two-block-sync:one-kernel/2")
        self.assertRegex("".join(shown()), r" 2/5 .*Q: (?!.*A: )")
        press("n")
        answer, address = shown(), browser.current_url
        self.assertEqual(address, page + "#two-block-sync:one-kernel/2-answer")
        self.assertIn("A: ", "".join(answer))
        visit(address)
        self.assertEqual(shown(), answer)
        Select(browser.find_element("id", "contents")).select_by_index(1)
        self.assertIn("two-block-sync:one-block", shown()[0])

    def test_a_phone_swipes_and_taps_and_gets_the_words_in_a_size_to_read(self):
        screens = drawn("transpose:tiled")
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": 390, "height": 800, "deviceScaleFactor": 2, "mobile": True})
        self.addCleanup(browser.execute_cdp_cmd, "Emulation.clearDeviceMetricsOverride", {})
        visit(exported("transpose.html", "transpose:tiled").as_uri())
        for start, end, wanted in (300, 100, 1), (300, 300, 2), (100, 300, 1), (50, 50, 0):
            touch(start, end)
            wait_for(screens[wanted])
        self.assertGreater(browser.find_element("id", "words").size["width"], 300)
        self.assertLessEqual(browser.execute_script("return document.body.scrollWidth"), 390)

    @unittest.skipUnless(is_installed("nvcc"), "nvcc is not installed")
    def test_markup_in_source_printf_names_and_notes_stays_text(self):
        source, walk = folder() / "<i>&.cu", str(folder() / "markup.tstep")
        shutil.copy("tests/present/markup.cu", source)
        with Terminal(str(source), "--block", "1", "--arg", "out=zeros:1", "--on", "sim",
                      "--record", walk, size=(160, 30)) as terminal:
            terminal.wait_for_run()
            terminal.press("End", "I")
            terminal.type("</script><h1>note")
            terminal.press("Enter", "q")
            self.assertEqual(terminal.wait_for_exit(), 0)
        visit(exported("markup.html", walk, "--size", "200x30").as_uri())
        browser.find_element("id", "play").click()
        wait_for(drawn(walk, "--size", "200x30")[-1])
        for text in ('<script>document.title = "broken"</script> <!-- <b>&amp;</b>', "<i>&.cu",
                     "</script><h1>note"):
            self.assertIn(text, "".join(shown()))
        self.assertEqual("".join(shown()).count("</script><img src=x onerror=alert(1)>"), 2)
        self.assertEqual(browser.find_elements("css selector", "img, h1, b, i"), [])
        self.assertNotEqual(browser.title, "broken")

    def test_one_command_exports_the_course_with_an_index(self):
        site = exported("the site")
        lessons = [line.split()[0] for line in output_of("list").splitlines()]
        visit((site / "index.html").as_uri())
        links = browser.find_elements("tag name", "a")
        self.assertEqual([link.get_attribute("href") for link in links],
                         [(site / f"{lesson}.html").as_uri() for lesson in lessons])
        self.assertLess(max(page.stat().st_size for page in site.iterdir()), 2_000_000)
        links[1].click()
        wait_for(drawn(lessons[1])[0])
        (site / "index.html").write_text("<!DOCTYPE html>a teacher's own")
        self.assertIn("no exported page", tilestep("export", "-o", str(site)).stderr)
        self.assertIn("-o FOLDER", tilestep("export").stderr)


if __name__ == "__main__":
    unittest.main()
