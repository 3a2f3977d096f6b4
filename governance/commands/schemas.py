"""The JSON Schemas of the files that people write and that a run stores."""

import json

from pydantic import BaseModel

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


def json_schema(name: str) -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **_MODELS[name].model_json_schema()}
    if _MODELS[name] is Policy:
        schema["$defs"]["Requirement"]["properties"]["metric"]["enum"] = [*registry()]
    return json.dumps(schema, indent=2) + "\n"
