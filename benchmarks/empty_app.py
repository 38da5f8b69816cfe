"""An empty Flask route, served as Downriver is: python -m benchmarks.empty_app PORT"""

import sys

from flask import Flask

from downriver_server.serve import serve


def create_app():
    app = Flask(__name__)
    app.add_url_rule("/", "empty", lambda: "")
    return app


if __name__ == "__main__":
    serve("benchmarks.empty_app:create_app", "127.0.0.1", int(sys.argv[1]), workers=1)
