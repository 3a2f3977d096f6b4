"""The whole plan, and its smaller sections."""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from governance.plan.model import ModelSpec
from governance.plan.table import HoldoutSpec, ReferenceSpec
from governance.record import Costs, Inventory
from governance.record.declared import Words
from governance.yamlfile import Filled, Section, Text

__all__ = ["Costs", "Diagnose", "Explain", "Fairness", "Plan", "ReportSettings"]


class Fairness(Section):
    attribute: Text
    """The column that holds the groups. It becomes a segment; give it bands under holdout.segments."""
    reference_group: Text
    """The group that the others are compared with."""


def _one_or_more(given: object, as_list: ValidatorFunctionWrapHandler) -> object:
    return as_list(given) if isinstance(given, list | tuple) else (Fairness.model_validate(given),)


class Diagnose(Section):
    columns: Annotated[tuple[Text, ...] | None, Filled] = Field(None, min_length=1)
    """The columns to search. Default: the model's features, else the columns that have no role."""


class Explain(Section):
    rows: int = Field(20_000, ge=100, le=1_000_000)
    """The most non-events in the sample. The sample keeps every event, up to a quarter of this number."""
    noise: float = Field(0.05, gt=0, le=1)
    """The noise added to each continuous feature, as a share of its standard deviation."""
    expect: dict[Text, Literal["riskier", "safer"]] = Field(default_factory=dict)
    """Each feature's expected effect as it rises, riskier or safer. A feature that clearly acts the other way
    blocks the run.
    """


class ReportSettings(Section):
    organisation: Text | None = None
    """The firm's name, printed on every page."""
    logo: Text | None = None
    """A PNG or JPEG file."""
    colour: str | None = Field(None, pattern="^#[0-9a-fA-F]{6}$")
    """The accent colour, in quotes: "#1f4e79"."""
    paper: Literal["A4", "Letter"] = "A4"
    """The PDF's page size."""
    words: Annotated[Words | None, Filled] = None
    """The report's vocabulary. Default: credit or fraud where the plan shows which, or else general."""
    templates: Text | None = None
    """A folder whose files replace the shipped templates of the same name."""


class Plan(Section):
    model: ModelSpec = Field(default_factory=lambda: ModelSpec())
    """The model to validate."""
    holdout: HoldoutSpec = Field(default_factory=lambda: HoldoutSpec())
    """The rows to validate it on."""
    policy: Text | None = None
    """A policy file, or the name of a ready policy."""
    costs: Costs | None = None
    """What an alert costs and what a caught event saves. With holdout.amount, they give net utility."""
    challenger: Annotated[ModelSpec | None, Filled] = None
    """Another model to compare on the same rows. A gain is the challenger's value minus the model's."""
    baseline: Annotated[ModelSpec | None, Filled] = None
    """The model in use, which `model` is to replace. A gain is the model's value minus the baseline's. A plan
    has a baseline or a challenger, but not both.
    """
    reference: Annotated[ReferenceSpec | None, Filled] = None
    """The development data, for drift and leakage."""
    samples: dict[Text, ReferenceSpec] = Field(default_factory=dict, max_length=4)
    """Up to four further labelled samples by name, shown beside the reference and the holdout. Each takes the
    keys of `reference`, except `features`.
    """
    fairness: Annotated[
        tuple[Fairness, ...],
        WrapValidator(_one_or_more, json_schema_input_type=Fairness | tuple[Fairness, ...]),
        Filled,
    ] = ()
    """The groups to compare: one attribute, or a list of them."""
    explain: Explain | None = None
    """Measure contributions, reasons, importance and stability. `explain: {}` takes the defaults."""
    diagnose: Diagnose | None = None
    """Search for weak segments. `diagnose: {}` searches every feature."""
    metrics: Annotated[tuple[Text, ...], Filled] = ()
    """Your own metrics, each as file.py:function."""
    waivers: Text | None = None
    """A file of waivers, which are accepted exceptions to the policy."""
    inventory: Inventory = Field(default_factory=lambda: Inventory())
    """The model's entry in the firm's inventory: its purpose, its owners and its review dates."""
    report: ReportSettings = Field(default_factory=lambda: ReportSettings())
    """The report's vocabulary and appearance."""
    seed: int = Field(0, ge=0, lt=2**32)
    """The seed of every sample and simulation."""

    @model_validator(mode="before")
    @classmethod
    def _bare_sections(cls, given: object) -> object:
        """Treat an empty `explain:` or `diagnose:` section as a request for the defaults."""
        if isinstance(given, dict):
            return given | {key: {} for key in ("explain", "diagnose") if given.get(key, ...) is None}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        attributes = [fairness.attribute for fairness in self.fairness]
        if len(set(attributes)) < len(attributes):
            raise ValueError("'fairness' names an attribute twice. List each once.")
        if self.challenger and self.baseline:
            raise ValueError("has both 'challenger' and 'baseline'. Keep one: a run compares two models.")
        for name, sample in self.samples.items():
            if name.casefold() in ("holdout", "reference"):
                raise ValueError(f"samples.{name} has the name of the plan's own {name}. Choose another.")
            if sample.features:
                raise ValueError(
                    f"samples.{name}.features has no effect. List them under reference.features."
                )
        if (rival := self.challenger or self.baseline) and rival.logged_score:
            raise ValueError(
                "'logged_score' is compared only for the model. Remove it from the second model."
            )
        if self.holdout.time in attributes:
            raise ValueError("fairness.attribute is the time column. Name a column of groups.")
        if self.explain and (self.model.score or self.model.grade):
            raise ValueError("'explain' needs a model to run, and model.score only reads scores. Remove it.")
        return self
