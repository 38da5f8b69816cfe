import threading

import pytest
from werkzeug.serving import make_server
from werkzeug.wsgi import get_input_stream

from tests.ui.browser import Tab, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def url(platform):
    """The platform's application, on a port."""

    def application(environ, start_response):
        # It counts on its server to end the body's stream, as Granian does.
        environ["wsgi.input"] = get_input_stream(environ)
        return platform.http.application(environ, start_response)

    server = make_server("127.0.0.1", 0, application, threaded=True)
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
