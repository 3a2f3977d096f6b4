"""The plan's keys that change a model's scores. A deployment must read the model with the same ones."""

from collections.abc import Iterator, Mapping

from governance.errors import InputError, suggest
from governance.record import Record

KEYS = ("event_class", "output", "rounds", "missing_value", "base_margin")
_DEFAULTS = {"event_class": "1", "output": "probability"}
_CLASSES = dict.fromkeys(("1", "1.0", "true", "yes"), "1") | dict.fromkeys(("0", "0.0", "false", "no"), "0")
_OTHER_CLASS = ("0", "-1", "n", "f")


def key_problems(record: Record, given: Mapping[str, object]) -> Iterator[str]:
    """Yield a problem for each model key that differs from the validated one.

    A key that is not given has its default, as it would in the deployment.
    """
    if unknown := sorted(set(given) - set(KEYS)):
        raise InputError(
            f"--model-key: '{unknown[0]}' is not part of the question. {suggest(unknown[0], KEYS)}"
        )
    validated = _validated(record)
    for key in KEYS:
        then, now = _canonical(key, validated.get(key)), _canonical(key, given.get(key))
        if then == now:
            continue
        if key in given:
            yield f"The model was validated with {key} {then or 'unset'}, not {now or 'unset'}."
        else:
            yield (
                f"The run read the model with {key} {then}, which came from its plan and changes the scores. "
                f"If the deployment does the same, say so with --model-key {key}={then}."
            )


def _validated(record: Record) -> dict[str, object]:
    """Return the model's keys as they were validated.

    Without `event_class`, holdout.positive chooses the model's class, and so can invert its scores.
    """
    keys = record.model.model_dump(include=set(KEYS))
    label = record.holdout.event_label
    has_classes = record.model.kind != "bundle" and record.model.scale is None
    if keys["event_class"] is None and has_classes and _canonical("event_class", label) in _OTHER_CLASS:
        keys["event_class"] = label
    return keys


def _canonical(key: str, value: object) -> str | None:
    if value is None or value == "null":
        return _DEFAULTS.get(key)
    text = str(value).strip()
    if key == "event_class":
        return _CLASSES.get(text.casefold(), text)
    if key == "missing_value":
        try:
            return repr(float(text))
        except ValueError:
            raise InputError(f"--model-key: missing_value should be a number, but is '{text}'.") from None
    return text
