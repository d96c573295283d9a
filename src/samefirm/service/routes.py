"""A route is declared once. Its function's types check the request and make the OpenAPI document."""

import re
from collections.abc import Callable
from typing import Any, get_type_hints
from urllib.parse import unquote_to_bytes

from flask import Response, abort, request
from pydantic import BaseModel, TypeAdapter, ValidationError

JSON, FORM = "application/json", "application/x-www-form-urlencoded"


def path_of(rule: str) -> str:
    """Spell one of Flask's rules as OpenAPI does."""
    return re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule)


class Route:
    """A route's `function` takes a message named `asked`, if any, and gives a message, or text of the type `text`.

    The message is read from the `body` if the route has one, and otherwise from the path and the query string.
    """

    def __init__(
        self, rule: str, function: Callable[..., Any], body: str | None = None, text: str = "text/html"
    ) -> None:
        self.rule, self.function, self.body, self.text = rule, function, body, text
        self.method = "POST" if body else "GET"
        self.name = f"{self.method.lower()}_{function.__name__}"
        self.path = path_of(rule)
        hints = get_type_hints(function)
        self.takes: type[BaseModel] | None = hints.get("asked")
        self.gives: TypeAdapter[Any] | None = None if hints["return"] is str else TypeAdapter(hints["return"])

    def answer(self, **path: str) -> Response:
        reply = self.function(self._read(self.takes, path)) if self.takes else self.function()
        if self.gives is None:
            return Response(reply, mimetype=self.text)
        return Response(self.gives.dump_json(reply, by_alias=True), mimetype=JSON)

    def _read(self, message: type[BaseModel], path: dict[str, str]) -> BaseModel:
        try:
            if self.body == JSON:
                return message.model_validate_json(request.get_data())
            # Flask would let another encoding pass, and a garbled name would then be reported as new.
            unquote_to_bytes(request.query_string + b"&" + request.get_data() * (request.mimetype == FORM)).decode()
            given = request.values.lists()  # A name that is given twice stays a list, which no message accepts.
            return message.model_validate({name: own if own[1:] else own[0] for name, own in given} | path)
        except UnicodeDecodeError:
            abort(400, "The request is not in UTF-8. Send é as %C3%A9.")
        except ValidationError as error:
            first = error.errors()[0]
            steps = [step for step in map(str, first["loc"]) if "[" not in step]  # The others name a type.
            where = ".".join(steps) or "The request"
            abort(400, f"{where}: {first['msg'].removeprefix('Value error, ')}")
