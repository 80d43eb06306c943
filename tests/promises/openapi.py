"""What an OpenAPI description promises, as branches of the tree in `surface`."""

import json
import re

REQUIRED = "required!"


def describe(description):
    schemas, routes, requests = description["components"]["schemas"], {}, []
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            routes[f"{method.upper()} {path}"] = _operation(operation)
            requests += [operation.get("requestBody"), operation.get("parameters")]
    sent = _named_in(requests, schemas)
    shapes = {name: _shape(schemas[name], name in sent) for name in sorted(schemas)}
    return {"routes": routes, "schemas": shapes}


def _operation(operation):
    tree = {"operationId": [operation["operationId"]]}
    for parameter in operation.get("parameters", ()):
        facts = _types(parameter["schema"], True) + [REQUIRED] * parameter.get("required", False)
        tree[f"{parameter['in']} {parameter['name']}"] = facts
    if body := operation.get("requestBody"):
        tree["body"] = _content(body, True) + [REQUIRED] * body.get("required", False)
    return tree | {
        status: _content(reply, False) for status, reply in operation["responses"].items()
    }


def _content(message, is_sent):
    return [
        f"{media_type} {kind}"
        for media_type, content in message.get("content", {}).items()
        for kind in _types(content.get("schema", {}), is_sent)
    ]


def _shape(schema, is_sent):
    """A request may come to require less, and a reply to guarantee more."""
    if "properties" not in schema:
        return _types(schema, is_sent)
    presence, required = REQUIRED if is_sent else "always", schema.get("required", ())
    return {
        name: _types(field, is_sent) + [presence] * (name in required)
        for name, field in schema["properties"].items()
    }


def _types(schema, is_sent):
    """A request may come to take more types. A reply's are one leaf, so that it cannot."""
    kinds = sorted(set(_alternatives(schema)))
    values = [kind for kind in kinds if "=" in kind]
    types = [kind for kind in kinds if kind not in values]
    return kinds if is_sent else [" or ".join(types), *values]


def _alternatives(schema):
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return [kind for option in options for kind in _alternatives(option)]
    if "$ref" in schema:
        return [schema["$ref"].rpartition("/")[2]]
    for keyword, container in (("items", "list"), ("additionalProperties", "map")):
        if isinstance(schema.get(keyword), dict):
            return [f"{container} of {kind}" for kind in _alternatives(schema[keyword])]
    values = [schema["const"]] if "const" in schema else schema.get("enum", ())
    return [schema.get("type", "any"), *(f"={value}" for value in values)]


def _named_in(part, schemas):
    names = set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(part)))
    others = {name: schema for name, schema in schemas.items() if name not in names}
    return names.union(*(_named_in(schemas[name], others) for name in names & schemas.keys()))
