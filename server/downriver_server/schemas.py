"""The fields and schemas that resources share."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from marshmallow import Schema, fields, validate

from downriver.store.paging import Page, Window
from downriver.wording import rfc3339


class Time(fields.AwareDateTime):
    """RFC 3339 in UTC. On the way in, a time without a zone is UTC."""

    def __init__(self, **options: Any) -> None:
        super().__init__(default_timezone=UTC, **options)

    def _serialize(self, value: Any, attr: str | None, obj: Any, **kwargs: Any) -> Any:
        return rfc3339(value) if isinstance(value, datetime) else value

    def _deserialize(self, value: Any, attr: str | None, data: Any, **kwargs: Any) -> datetime:
        if isinstance(value, str) and value[-6:-5] == " " and len(value) > len("2026-03-01 10:00"):
            value = f"{value[:-6]}+{value[-5:]}"  # an offset's plus that was not escaped
        return super()._deserialize(value, attr, data, **kwargs)


def text(description: str | None = None, *, nullable: bool = False) -> fields.String:
    metadata = {"description": description} if description else {}
    return fields.String(required=True, allow_none=nullable, metadata=metadata)


def texts(description: str | None = None, *, nullable: bool = False) -> fields.List[str]:
    metadata = {"description": description} if description else {}
    return fields.List(fields.String(), required=True, allow_none=nullable, metadata=metadata)


def many(schema: type[Schema]) -> fields.Nested:
    return fields.Nested(schema, many=True, required=True)


class NameSchema(Schema):
    id = text()
    namespace = text()
    name = text()


class TagSchema(Schema):
    key = text()
    value = text(nullable=True)
    column = text(nullable=True)


class PageQuery(Schema):
    limit = fields.Integer(load_default=100, validate=validate.Range(1, 1000))
    cursor = fields.String(load_default=None)


class NameQuery(PageQuery):
    namespace = fields.String(load_default=None)
    name = fields.String(load_default=None)
    q = fields.String(load_default=None, metadata={"description": "Part of a name, in any case."})


def page_of(item: type[Schema]) -> type[Schema]:
    members = {"items": many(item), "next": text("The next page's cursor.", nullable=True)}
    return type(f"{item.__name__.removesuffix('Schema')}PageSchema", (Schema,), members)


def window(query: Mapping[str, Any]) -> Window:
    return Window(query["limit"], query["cursor"])


def page(items: list[Any], of: Page[Any] | None = None) -> dict[str, Any]:
    return {"items": items, "next": of.next if of else None}
