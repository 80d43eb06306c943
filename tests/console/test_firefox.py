"""The main paths in an ordinary Firefox, which Playwright cannot drive."""

import shutil

import pytest

from tests.console.pages import MISLABELLED, as_csv
from tests.service.harness import SAMPLE, eventually

_FIRST_VISIBLE = """
    const found = document.evaluate(arguments[0], document);
    for (let each; (each = found.iterateNext()); ) if (each.checkVisibility()) return each;
"""


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def find(self, xpath):
        return eventually(lambda: self.driver.execute_script(_FIRST_VISIBLE, xpath))

    def see(self, words):
        self.find(f"//main[contains(., '{words}')]")

    def click(self, name):
        self.find(f"//*[self::a or self::button][. = '{name}']").click()

    def drop(self, path):
        self.find("//input[@type = 'file']").send_keys(str(path))

    def press(self, keys):
        self.driver.switch_to.active_element.send_keys(keys)


@pytest.fixture
def firefox(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium: run `make dev`")
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not (program and (gecko := shutil.which("geckodriver"))):
        pytest.skip("needs Firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    with webdriver.Firefox(options, webdriver.FirefoxService(gecko)) as driver:
        yield Firefox(driver)


def test_from_a_labelled_file_to_a_scored_one(firefox, server, tmp_path):
    file = tmp_path / "fox.csv"
    file.write_bytes(SAMPLE.read_bytes() + f"{MISLABELLED},feedback\n".encode())
    firefox.driver.get(f"{server.http.base_url}/#/train")
    firefox.drop(file)
    firefox.click("Train")
    firefox.find("//textarea").send_keys("my parcel is late")
    firefox.find("//*[@class = 'verdict'][contains(., 'shipping')]")
    firefox.click("Judge")
    firefox.see("What is taken for what")
    firefox.click("Improve")
    firefox.click("Find probably wrong labels")
    firefox.see(MISLABELLED)
    firefox.press("1")
    firefox.see("1 labelled text")
    firefox.click("Retrain")
    firefox.click("Promote version 2")
    firefox.see("Version 2 now answers")
    firefox.click("Use")
    firefox.see("Label a spreadsheet")
    firefox.drop(file)
    scored = tmp_path / "fox-scored.csv"
    eventually(lambda: scored.exists() and scored.read_bytes().count(b"\n") == 722)
    assert server.examples("fox")["row-722"][1] == "shipping"


def test_from_a_pile_of_texts_to_a_model_that_has_learnt(firefox, server, support, tmp_path):
    (file := tmp_path / "foxpile.csv").write_bytes(as_csv(["text"], *zip(support.texts)))
    firefox.driver.get(f"{server.http.base_url}/#/start")
    firefox.drop(file)
    firefox.find("//textarea").send_keys("billing: invoice\nshipping: parcel")
    firefox.click("Start")
    firefox.see("Accept")
    firefox.press("1" * 20)
    firefox.see("Version 2 ·")
    assert len(server.examples("foxpile")) == 20
