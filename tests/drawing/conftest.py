import pytest

from parsegym.drawing import format_page
from tests.drawing.browser import Browser, find_browser


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = find_browser()
    if not program:
        pytest.skip("there is no Chromium on PATH, and PARSEGYM_TEST_BROWSER names none")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it raised no complaint and fetched nothing."""
    path = tmp_path / "page.html"

    def visit(*sentences, written=False, **options):
        if not written:
            path.write_text("".join(format_page(sentences)), "utf-8")
        browser.open(path, **options)
        return browser

    yield visit
    assert browser.complaints() == []
    assert browser.requests() == [path.as_uri()]
