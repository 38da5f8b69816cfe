"""Prints the OpenAPI document."""

from unittest.mock import Mock

from sqlalchemy import create_engine

from downriver_server.app import create_app

# A real context would connect to a database, and describing the routes calls none of them.
app = create_app(Mock(engine=create_engine("sqlite://")))
(registered,) = app.extensions["flask-smorest"]["apis"].values()
print(app.json.dumps(registered["ext_obj"].spec.to_dict()))
