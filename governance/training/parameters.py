"""The hyperparameters of each member. Names follow the member's own library."""

from typing import Annotated, Literal

from pydantic import Field

from governance.yamlfile import Section


class XGBoostParameters(Section):
    n_estimators: int = Field(400, ge=1, le=10_000)
    """The number of trees."""
    max_depth: int = Field(5, ge=1, le=20)
    """The most splits from root to leaf."""
    learning_rate: float = Field(0.04, gt=0, le=1)
    """The share of each tree's step that is taken."""
    subsample: float = Field(0.8, gt=0, le=1)
    """The share of rows that each tree sees."""
    colsample_bytree: float = Field(0.5, gt=0, le=1)
    """The share of columns that each tree sees."""
    min_child_weight: float = Field(1, ge=0, le=1e9)
    """The least sum of p(1 − p) in a leaf."""
    reg_lambda: float = Field(1, ge=0, le=1e9)
    """The L2 penalty on leaf values."""


class NetworkParameters(Section):
    alpha: float = Field(0.8, gt=0, lt=1)
    """The focal loss's weight on events. Non-events get 1 − alpha."""
    gamma: float = Field(2, ge=0, le=10)
    """How strongly the focal loss discounts rows that are already well classified."""
    hidden: tuple[Annotated[int, Field(ge=1, le=2048)], ...] = Field((64, 32), min_length=1, max_length=8)
    """The width of each hidden layer."""
    dropout: float = Field(0.1, ge=0, lt=1)
    """The share of hidden units that each training step leaves out."""
    epochs: int = Field(15, ge=1, le=1000)
    """The passes over the rows."""
    batch_size: int | None = Field(None, ge=1)
    """The rows in one step. Default: a hundredth of the rows, from 32 to 2,048."""
    learning_rate: float = Field(0.005, gt=0, le=1)
    """AdamW's first step size, which falls to zero along a cosine."""
    weight_decay: float = Field(0.05, ge=0, le=1)
    """AdamW's weight decay."""


class ForestParameters(Section):
    n_estimators: int = Field(100, ge=1, le=2000)
    """The number of trees."""
    max_depth: int = Field(20, ge=1, le=64)
    """The most splits from root to leaf."""
    min_samples_leaf: int = Field(2, ge=1, le=1_000_000)
    """The fewest rows in a leaf."""
    max_features: float = Field(0.3, gt=0, le=1)
    """The share of columns that each split chooses from."""
    criterion: Literal["gini", "entropy"] = "entropy"
    """The measure of a split."""
    splitter: Literal["best", "random"] = "best"
    """best grows Breiman's forest. random grows extremely randomised trees, by default on all rows."""
    max_samples: int | None = Field(None, ge=10)
    """The most rows in a tree's bootstrap sample. Default: enough for 1,000 events, from 5,000 to 20,000."""


MemberParameters = XGBoostParameters | NetworkParameters | ForestParameters
