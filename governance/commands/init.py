"""Write a first plan and policy from a holdout and a model."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from governance import outputs, yamlfile
from governance.columns import LABEL_PAIRS, Kind, Need
from governance.commands.schemas import json_schema
from governance.errors import InputError
from governance.models import Model, load_model, locate_model
from governance.models.source import find_source
from governance.plan import FileOptions, HoldoutSpec, ModelSpec
from governance.tables import Reader, Table, open_table, roles
from governance.tables.summary import Summary, summarise
from governance.tables.table import quoted

FILES = ("plan.yaml", "policy.yaml", "plan.schema.json", "policy.schema.json")
MOST_UNUSED = 200
"""How many unused columns the plan lists in comments."""

_POLICY = """\
# yaml-language-server: $schema=policy.schema.json
# GUESS: every limit is a starting point, and none was drawn from the holdout. Set your own before
# you see the results, then add `approver` and `approved_on`. `governance metrics` lists the metrics.
name: first-review
version: "1"
confidence: 0.95
requirements:
  - id: roc-auc
    metric: roc_auc
    at_least: 0.70
    evidence: interval  # the whole interval must meet the limit
    min_events: 30
    rationale: The model must be shown to rank events above non-events.
  - id: recall
    metric: recall
    at_least: 0.50
    rationale: At the threshold, at least half of the events must raise an alert.
  - id: precision
    metric: precision
    at_least: 0.30
    rationale: Reviewers stop trusting a queue in which few alerts are true.
  - id: observed-expected
    metric: observed_expected
    at_least: 0.67
    at_most: 1.5
    rationale: The scores must add up to about the number of events.
  - id: calibration-slope
    metric: calibration_slope
    at_least: 0.8
    at_most: 1.25
    severity: advisory  # missing it is a condition, not a no-go
    rationale: The scores should be neither too extreme nor too timid.
"""
_UTILITY = """\
  - id: net-utility
    metric: net_utility
    at_least: 0
    rationale: The model must save more than its alerts cost.
"""
_LATENCY = """\
  - id: latency-p99
    metric: latency_p99_ms
    at_most: 100
    severity: advisory
    rationale: One row should be scored without a wait that a customer would notice.
"""


@dataclass
class _Draft:
    """The plan's lines, and the sentences that tell the user about them."""

    table: Table
    columns: list[Summary]
    lines: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    needs: dict[str, Need] = field(default_factory=dict)
    """What the plan will ask of the holdout, by the plan's key or the feature's position."""
    positive: str | None = None

    def put(self, key: str, value: object, note: str = "") -> None:
        self.lines.append(f"  {_leaf(key)}: {_yaml(value)}{f'  # {_comment(note)}' if note else ''}")

    def offer(self, key: str, value: object, note: str) -> None:
        self.lines.append(f"  # {_leaf(key)}: {_yaml(value)}  # {_comment(note)}")

    def guess(self, key: str, value: object, why: str) -> None:
        self.put(key, value, f"GUESS: {why}")
        self.sentences.append(f"Guessed {key}: {quoted(value) if isinstance(value, str) else value} ({why}).")

    def ask(self, sentence: str) -> None:
        self.lines.append(f"  # TO DO: {_comment(sentence)}")
        self.sentences.append(f"To do in plan.yaml: {sentence}")

    def assign(self, key: str, column: str, kind: Kind, why: str) -> None:
        self.guess(key, column, why)
        self.needs[key] = Need(column, kind, nullable=kind == "time", asked_by=key)

    def choose(self, key: str, kind: Kind, likely: Sequence[Summary], meaning: str) -> None:
        """Fill in a key that the plan cannot do without, or leave it to the user."""
        if len(likely) == 1:
            self.assign(key, likely[0].name, kind, f"its name or values suggest {meaning}")
            return
        names = ", ".join(quoted(column.name) for column in likely[:10])
        self.ask(f"set {key} to the column that holds {meaning}.{f' It could be {names}.' if names else ''}")
        self.offer(key, likely[0].name if likely else "COLUMN", meaning)

    def unassigned(self) -> list[Summary]:
        taken = {self.table.find(need.column) for need in self.needs.values()}
        return [column for column in self.columns if column.name not in taken]


def init(
    holdout: Path, model: str | None, out: Path, *, force: bool = False, **reading: str | int | None
) -> list[str]:
    """Write the plan, the policy and their JSON Schemas. Return the guesses and what is left to do.

    `reading` holds the keys, such as `encoding`, without which the file cannot be opened.
    """
    outputs.check_folder(out, FILES, force=force)
    given = {key: value for key, value in reading.items() if value is not None}
    draft = _start(holdout, yamlfile.check(given, yamlfile.YamlFile("init", b""), FileOptions))
    draft.lines += [
        "# yaml-language-server: $schema=plan.schema.json",
        "# Check each GUESS and settle each TO DO, then run: governance validate plan.yaml",
        "# Paths are relative to this file.",
        "model:",
    ]
    loaded = None
    if model:
        loaded = _model_section(draft, model, out)
    else:
        _score_section(draft, holdout)
    draft.lines.append("holdout:")
    draft.put("holdout.path", _relative(holdout, out))
    for key, value in given.items():
        draft.put(f"holdout.{key}", value)
    draft.positive = _label(draft, loaded)
    _amount(draft, loaded)
    _optional_roles(draft)
    rules = _rules(draft)
    _try_out(draft, HoldoutSpec.model_validate({"positive": draft.positive, "columns": rules}))
    costed = _costs(draft, loaded)
    draft.lines.append("policy: policy.yaml")
    policy = _POLICY + (_UTILITY if costed else "") + (_LATENCY if model else "")
    texts = ["\n".join(draft.lines) + "\n", policy, json_schema("plan"), json_schema("policy")]
    outputs.write_folder(out, dict(zip(FILES, map(str.encode, texts), strict=True)), force=force)
    return [
        *draft.sentences,
        "The limits in policy.yaml are starting points: set your own before you validate.",
    ]


def _start(holdout: Path, options: FileOptions) -> _Draft:
    try:
        table = open_table(holdout, options)
        columns = summarise(table)
    except InputError as error:
        if (key := _leaf(error.problems[0].key or "")) not in (
            "encoding",
            "sheet",
            "separator",
            "header_row",
        ):
            raise
        raise InputError(
            f"{error}\nFor init, give it as --{key.replace('_', '-')}.", problems=error.problems
        ) from error
    if not any(column.values or column.nulls for column in columns):
        raise InputError(f"{holdout}: is empty: it has column names but no rows. Export it again.")
    return _Draft(table, columns)


def _score_section(draft: _Draft, holdout: Path) -> None:
    draft.put("model.name", holdout.absolute().name.partition(".")[0] or "model", "the name in the report")
    draft.choose("model.score", "score", roles.scores(draft.columns), "the model's probabilities")
    if not draft.needs:
        draft.offer("model.path", "model.json", "or, in place of score, a model to score the rows")
    _threshold(draft)


def _model_section(draft: _Draft, path: str, out: Path) -> Model | None:
    here = Path.cwd()
    file = locate_model(path, here)
    written = _relative(file, out)
    if source := find_source(path, here):
        written = f"{written}:{source.attribute}" if source.root else path
    draft.put("model.name", file.resolve().stem or "model", "the name in the report")
    draft.put("model.path", written)
    labels = roles.labels(draft.columns)
    try:
        event = roles.event(labels[0]) if len(labels) == 1 else None
        model = load_model(ModelSpec(path=path), here, event, header=draft.table.columns)
    except InputError as error:
        if _leaf(error.problems[0].key or "") not in (
            "features",
            "output",
            "event_class",
            "categories",
            "positive",
        ):
            raise
        draft.ask(str(error))
        _threshold(draft)
        return None
    draft.needs |= {str(index): need for index, need in enumerate(model.features)}
    if model.threshold is None:
        _threshold(draft)
    return model


def _threshold(draft: _Draft) -> None:
    draft.guess("model.threshold", 0.5, "replace it with the cut-off that the model will be used at")
    draft.offer("model.negative_sampling_rate", 0.1, "if training kept only this share of the non-events")


def _label(draft: _Draft, model: Model | None) -> str | None:
    """Write the label and, where it is needed, the label of an event, which is returned."""
    training = model.training if model else None
    if training and draft.table.find(training.label):
        draft.assign("holdout.label", training.label, "label", "the bundle was trained on it")
    else:
        draft.choose("holdout.label", "label", roles.labels(draft.unassigned()), "the outcome")
    if "holdout.label" not in draft.needs:
        return None
    if training and training.positive and training.positive.lower() not in LABEL_PAIRS:
        draft.guess("holdout.positive", training.positive, "it was the event in training")
        return training.positive
    stored = draft.table.find(draft.needs["holdout.label"].column)
    rarer = next((roles.event(column) for column in draft.columns if column.name == stored), None)
    if rarer:
        draft.guess("holdout.positive", rarer, "the rarer label is usually the event")
    else:
        draft.offer("holdout.positive", "LABEL", "the event, unless labels are 0/1, true/false or yes/no")
    return rarer


def _amount(draft: _Draft, model: Model | None) -> None:
    trained = model.training.amount if model and model.training else None
    likely = [trained] if trained else [column.name for column in roles.amounts(draft.columns)]
    if len(likely) == 1 and _fits(draft, Need(likely[0], "amount")):
        why = "the bundle was trained with it" if trained else "its name suggests the money at stake"
        draft.assign("holdout.amount", likely[0], "amount", why)
    else:
        draft.offer("holdout.amount", next(iter(likely), "COLUMN"), "the money at stake, for net utility")


def _optional_roles(draft: _Draft) -> None:
    spare = draft.unassigned()
    ids, dates, weights = roles.ids(spare), roles.dates(spare), roles.weights(spare)
    if len(ids) == 1 and _fits(draft, Need(ids[0].name, "id")):
        draft.assign("holdout.id", ids[0].name, "id", "its name suggests an id, and no value repeats")
    if len(dates) == 1:
        draft.assign("holdout.time", dates[0].name, "time", "it is the only column of dates")
    else:
        draft.offer("holdout.time", dates[0].name if dates else "COLUMN", "for results by period")
    if any(column.doubt and column.doubt.key == "holdout.decimal" for column in draft.columns):
        draft.offer("holdout.decimal", ".", 'or ",": some of the numbers could be read with either')
    if any(column.doubt and column.doubt.key == "holdout.date_format" for column in spare):
        draft.offer("holdout.date_format", "day_first", "or month_first: the file's dates could be either")
    draft.sentences += [f"Not used: the column {quoted(c.name)} {c.doubt}" for c in spare if c.doubt][:10]
    if weights:
        draft.offer("holdout.weight", weights[0].name, "if the rows are a weighted sample")
        draft.sentences.append(
            f"If {quoted(weights[0].name)} holds sampling weights, set holdout.weight to it."
        )
    segments = [column.name for column in roles.segments(draft.columns) if column in spare][:5]
    draft.offer("holdout.segments", segments or ["COLUMN"], "for results by group")


def _rules(draft: _Draft) -> dict[str, dict[str, object]]:
    """Write a rule for each column in use. Ranges and lists of values would refuse next month's file."""
    rules: dict[str, dict[str, object]] = {}
    unused = []
    kinds: dict[str | None, set[Kind]] = {}
    for need in draft.needs.values():
        kinds.setdefault(draft.table.find(need.column), set()).add(need.kind)
    for column in draft.columns:
        if column.name not in kinds:
            unused.append((column.name, _rule(draft.table, column, set())))
        elif rule := _rule(draft.table, column, kinds[column.name]):
            rules[column.name] = rule
    draft.lines += [
        "  # GUESS: the types that this file has. Add what you know of the data: min, max, allowed,",
        "  # pattern, nullable, max_null_share, unique. A column with a rule must be in the file.",
        "  columns:" if rules else "  # columns:",
        *(f"    {_yaml(name)}: {_yaml(rule)}" for name, rule in rules.items()),
        *(f"    # {_yaml(name)}: {_yaml(rule)}" for name, rule in unused[:MOST_UNUSED]),
    ]
    return rules


def _rule(table: Table, column: Summary, kinds: set[Kind]) -> dict[str, object]:
    if kinds & {"label", "id"}:
        return {"nullable": False}
    if "score" in kinds:
        return {"type": "float", "min": 0, "max": 1, "nullable": False}
    # A declared type decides what an untyped column reaches a model as, so it must not change that.
    respelled = column.name in table.untyped and kinds & {"any", "category"}
    dated = column.type == "datetime" and "any" in kinds and not table.schema[column.name].is_temporal()
    if column.type is None or respelled or dated:
        return {}
    rule: dict[str, object] = {"type": "float" if column.numeric and "any" not in kinds else column.type}
    return rule | ({"nullable": True} if "amount" in kinds and column.nulls else {})


def _costs(draft: _Draft, model: Model | None) -> bool:
    costs = model.training.costs if model and model.training else None
    if not costs or "holdout.amount" not in draft.needs:
        draft.lines.append(
            "# costs: {currency: USD, false_alert: 50}  # with holdout.amount, for net utility"
        )
        return False
    given = {key: value for key, value in costs.items() if value is not None}
    draft.lines.append(f"costs: {_yaml(given)}  # GUESS: the costs that the bundle was trained with")
    draft.sentences.append("Guessed costs (those that the bundle was trained with).")
    return True


def _fits(draft: _Draft, need: Need) -> bool:
    """Whether a column could take a role. An event must have an amount, so that needs the label too."""
    label = {key: own for key, own in draft.needs.items() if own.kind == "label" and need.kind == "amount"}
    return not _refusal(draft.table, label | {"role": need}, HoldoutSpec(positive=draft.positive))


def _try_out(draft: _Draft, spec: HoldoutSpec) -> None:
    """Pass on what validation would refuse. The refusal can quote cells, so it stays out of the plan."""
    if refusal := _refusal(draft.table, draft.needs, spec):
        draft.lines.insert(2, "# TO DO: the holdout does not pass this plan yet. Validation says why.")
        draft.sentences.append(f"To do before plan.yaml can run: {refusal}")


def _refusal(table: Table, needs: dict[str, Need], spec: HoldoutSpec) -> str:
    try:
        Reader(table, needs, spec).check_all()
    except InputError as error:
        return str(error)
    return ""


def _relative(path: Path, out: Path) -> str:
    target = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(target, out.resolve())).as_posix()
    except ValueError:  # On Windows, two drives have no relative path.
        return target.as_posix()


def _leaf(key: str) -> str:
    return key.rpartition(".")[2]


def _yaml(value: object) -> str:
    """Return a value on one line. Text is quoted unless it is a word that YAML can only take as text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_yaml, value)) + "]"
    special = r"(?i)null|true|false|yes|no|on|off|y|n"
    if (
        isinstance(value, str)
        and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value)
        and not re.fullmatch(special, value)
    ):
        return value
    return _escaped(json.dumps(value, ensure_ascii=False))


def _comment(text: str) -> str:
    return _escaped(" ".join(text.split()))


def _escaped(text: str) -> str:
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in text)
