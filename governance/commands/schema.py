"""The JSON Schemas of the files that people write and that a run stores."""

import ast
import inspect
import json
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from governance.analyses import registry
from governance.plan import Plan
from governance.policy import Policy, WaiverFile
from governance.record import Assessment, Record
from governance.training import TrainingConfig

_MODELS: dict[str, type[BaseModel]] = {
    "plan": Plan,
    "policy": Policy,
    "waivers": WaiverFile,
    "training": TrainingConfig,
    "assessment": Assessment,
    "record": Record,
}


class _DocstringSchema(GenerateJsonSchema):
    """Describes each key by its docstring. Pydantic can, but reads the source on every import to do so."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        made = super().model_schema(schema)
        own = (
            ancestor
            for ancestor in reversed(schema["cls"].__mro__)
            if ancestor.__module__.startswith("governance.")
        )
        for model in own:
            for name, words in _docstrings(model).items():
                made["properties"].get(name, {})["description"] = words
        return made


@cache
def _docstrings(model: type) -> dict[str, str]:
    by_key = {}
    for key, text in pairwise(ast.parse(inspect.getsource(model)).body[0].body):  # type: ignore[attr-defined]
        match key, text:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(words))):
                by_key[name] = inspect.cleandoc(words)
    return by_key


@cache
def json_schema(name: str) -> str:
    own = _MODELS[name].model_json_schema(schema_generator=_DocstringSchema)
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **own}
    if _MODELS[name] is Policy:
        schema["$defs"]["Requirement"]["properties"]["metric"]["enum"] = [*registry()]
    return json.dumps(schema, indent=2) + "\n"
