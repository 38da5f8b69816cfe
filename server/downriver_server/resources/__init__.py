"""The routes of the API, with one blueprint and its marshmallow schemas in each module.

`app` registers the `blueprint` of every module in these folders. A route's docstring is its
summary in the OpenAPI document.
"""
