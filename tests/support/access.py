"""Tokens in requests, and the table of routes."""

import re


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def routes_of(app):
    """Each method and rule, with a path that the rule matches."""
    return [
        (method, rule, re.sub("<[^>]*>", "999", rule.rule))
        for rule in app.url_map.iter_rules()
        for method in sorted(rule.methods)
    ]
