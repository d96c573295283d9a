"""The OpenAPI 3.1 document of some routes."""

from collections.abc import Iterable
from inspect import getdoc
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from samefirm import __version__
from samefirm.service.messages import MAX_BODY_BYTES, Refusal
from samefirm.service.routes import JSON, Route

_REFUSALS = {
    "400": "The request is malformed, or one of its parts is over a limit.",
    "401": "The token is missing or wrong.",
    "404": "The store has no such company or row.",
    "413": f"The body is over {MAX_BODY_BYTES:,} bytes.",
    "503": "The store cannot be read now.",
}
_TOKENS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "query": {"type": "apiKey", "in": "query", "name": "token"},
}


class _Schemas:
    """JSON schemas, and the named ones that they refer to."""

    def __init__(self) -> None:
        self.named: dict[str, Any] = {}

    def of(self, adapter: TypeAdapter[Any], mode: JsonSchemaMode) -> dict[str, Any]:
        schema = adapter.json_schema(ref_template="#/components/schemas/{model}", mode=mode)
        self.named |= schema.pop("$defs", {})
        return schema


def document(routes: Iterable[tuple[Route, list[dict[str, list[str]]]]]) -> dict[str, Any]:
    """Make the document of some routes, each of which comes with its security requirements."""
    schemas = _Schemas()
    paths: dict[str, dict[str, Any]] = {}
    for route, security in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = {
            "operationId": route.name,
            "description": getdoc(route.function),
            "security": security,
            **_request(route, schemas),
            "responses": _responses(route, schemas),
        }
    refusal = {JSON: {"schema": Refusal.model_json_schema()}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "samefirm", "version": __version__, "description": "Asks a store which companies it knows."},
        "paths": paths,
        "components": {
            "schemas": schemas.named,
            "responses": {status: {"description": text, "content": refusal} for status, text in _REFUSALS.items()},
            "securitySchemes": _TOKENS,
        },
    }


def _request(route: Route, schemas: _Schemas) -> dict[str, Any]:
    if route.takes is None:
        return {}
    message = schemas.of(TypeAdapter(route.takes), "validation")
    if route.body:
        return {"requestBody": {"required": True, "content": {route.body: {"schema": message}}}}
    return {
        "parameters": [
            {
                "name": name,
                "in": "path" if f"{{{name}}}" in route.path else "query",
                "required": name in message.get("required", ()),
                "schema": schema,
            }
            for name, schema in message["properties"].items()
        ]
    }


def _responses(route: Route, schemas: _Schemas) -> dict[str, Any]:
    content = {JSON: {"schema": schemas.of(route.gives, "serialization")}} if route.gives else {route.text: {}}
    statuses = [
        status for status in _REFUSALS if (status != "404" or "{" in route.path) and (status != "413" or route.body)
    ]
    refusals = {status: {"$ref": f"#/components/responses/{status}"} for status in statuses}
    return {"200": {"description": "The answer.", "content": content}} | refusals
