"""What the plan asks of one model, and the refusals that every adapter shares."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from governance.columns import Kind, Need
from governance.errors import InputError
from governance.plan.model import ModelSpec


@dataclass(frozen=True)
class Request:
    spec: ModelSpec
    name: str
    """The model, as messages name it."""
    section: str
    positive: str | None
    header: Sequence[str] = ()
    """The table's columns, for a library that does not keep their spelling."""
    folder: Path | None = None
    """The hashed folder that the model's file is part of."""
    signature: tuple[str, ...] | None = None
    """The columns that the folder lists."""
    served_rounds: str | None = None
    """'best' or 'all', where the folder says which of XGBoost's rounds are served."""
    served_range: tuple[int, int] | None = None
    """The first round and the one after the last, where the folder's signature sets them. 0 is the end."""
    served_by_position: bool = False
    """Whether the model is served with the signature's columns in their order, whatever their names."""

    def key(self, name: str) -> str:
        return f"{self.section}.{name}"

    def states(self, key: str) -> bool:
        """Whether the plan gives the key, even as null."""
        return key in self.spec.model_fields_set

    def refusal(self, text: str, key: str | None = None) -> InputError:
        """Return an error about this model. `key` is the missing plan key that would resolve it."""
        return InputError(text, place=self.name, key=key and self.key(key))

    @contextmanager
    def blaming(self, what: str, remedy: str) -> Iterator[None]:
        """Turn a failure in the user's code into bad input. Its `sys.exit(0)` must not count as a go."""
        try:
            yield
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            detail = str(error).partition("Stack trace:")[0].strip().partition("\n")[0][:300]
            raise self.refusal(f"{what} ({type(error).__name__}: {detail}). {remedy}") from error

    def refuse_keys(self, what: str, *keys: str) -> None:
        """Refuse keys that this kind of model would ignore."""
        blank = ModelSpec()
        for key in keys:
            if getattr(self.spec, key) != getattr(blank, key):
                raise self.refusal(f"{self.key(key)} has no effect on {what}. Remove it from the plan.")

    def columns(self, own: Sequence[str] | None, count: int | None) -> tuple[str, ...]:
        """Return the model's columns in order, from the model if it names them and else from the plan."""
        listed, key = self.spec.features, self.key("features")
        self._match_signature(listed if own is None else tuple(own))
        if own is not None:
            if listed is not None and listed != tuple(own):
                raise self.refusal(
                    f"names its own columns ({', '.join(own)}), and {key} differs from them. Remove {key}."
                )
            return tuple(own)
        if listed is None and self.signature and count in (None, len(self.signature)):
            return self.signature
        if listed is None:
            raise self.refusal(
                f"does not name its {f'{count} ' if count else ''}columns. "
                f"List them under {key}, in the order that the model takes them.",
                "features",
            )
        if count is not None and len(listed) != count:
            raise self.refusal(f"takes {count} columns, but {key} lists {len(listed)}. Correct the list.")
        return listed

    def _match_signature(self, columns: Sequence[str] | None) -> None:
        if not (columns and self.signature and self.served_by_position):
            return
        ours, served = ([name.replace(" ", "_") for name in names] for names in (columns, self.signature))
        if ours != served:
            raise self.refusal(
                f"is served the columns of its signature, in order ({', '.join(self.signature)}), but would "
                f"be validated on {', '.join(columns)}. Log it again with a signature in the model's order, "
                f"or correct {self.key('features')}."
            )

    def need(self, column: str, kind: Kind, known: Sequence[str] | None = None) -> Need:
        """Return what to ask of a column. `known` are the categories that the model was trained on."""
        strict = known is not None and self.spec.unseen_categories == "refuse"
        allowed = tuple(known or ()) if strict else None
        return Need(column, kind, allowed=allowed, asked_by=f"the {self.section}", known=tuple(known or ()))
