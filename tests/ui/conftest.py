import threading

import pytest
from werkzeug.serving import make_server

from tests.ui.browser import Tab, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def url(platform):
    """The platform's application, on a port."""
    server = make_server("127.0.0.1", 0, platform.http.application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture
def tab(browser, url):
    """Any error in its console fails the test."""
    tab = Tab(browser, url)
    yield tab
    tab.context.close()
    assert tab.errors == []
