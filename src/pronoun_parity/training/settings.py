"""How to train, by job. A config and a manifest have all of these keys side by side."""

from dataclasses import asdict, dataclass, fields
from typing import Any

from pronoun_parity.errors import require, unknown
from pronoun_parity.from_config import build
from pronoun_parity.models.loading import DTYPES
from pronoun_parity.plugins import TARGET

PRECISIONS = ("auto", "32-true", "bf16-mixed", "16-mixed", "32", "16", "bf16", "64", "64-true", "16-true", "bf16-true")
STRATEGIES = ("auto", "ddp", "fsdp")
# They decide how much memory a run needs, and not its weights.
MEMORY_SETTINGS = ("micro_batch_size", "gradient_checkpointing", "strategy")


def require_range(settings: object, names: str, low: float, high: float = float("inf")) -> None:
    wanted = f"at least {low}" if high == float("inf") else f"from {low} to {high}"
    for name in names.split():
        value = getattr(settings, name)
        require(value is None or low <= value <= high, f"`{name}` must be {wanted}, and is {value}.")


@dataclass(frozen=True, kw_only=True)
class Source:
    """A kind of examples. `data/building.py` has the function that builds each."""

    # Drawn anew for every family from the corpus as it is, and not cut from one that was rewritten.
    is_endless: bool = False
    typical_tokens: int | None = None  # of one example; None: the window


SOURCES = {
    "windows": Source(),
    "passages": Source(is_endless=True, typical_tokens=40),
    "episodes": Source(is_endless=True, typical_tokens=400),
}


@dataclass(frozen=True, kw_only=True)
class ResumeSettings:
    """How often a run saves its state. This changes no result."""

    seconds: float = 60
    updates: int | None = None  # if set, in place of `seconds`


@dataclass(frozen=True, kw_only=True)
class DataSettings:
    examples: str = "windows"
    window: int = 256
    declarations: float = 0.0  # share of examples that start with one
    written: float = 0.5  # share of passages made of our own sentences
    two_people: float = 0.25  # share of passages with a second person
    silent: float = 0.15  # share of passages that do not show the pronouns first

    def __post_init__(self) -> None:
        if self.examples not in SOURCES:
            raise unknown("kind of examples", self.examples, SOURCES)
        require_range(self, "declarations written two_people silent", 0, 1)
        require_range(self, "window", 2)

    @property
    def source(self) -> Source:
        return SOURCES[self.examples]


@dataclass(frozen=True, kw_only=True)
class Learning:
    learning_rate: float = 1e-4
    output_learning_rate: float | None = None  # of the output matrix, in `full` and `lexical`; None: the same
    pronoun_learning_rate: float | None = None  # of the new pronouns' rows there; None: as the other rows
    pronoun_output_learning_rate: float | None = None  # of their output rows; None: the same
    centre_new_rows: bool = True  # start `ptp`'s output rows around the mean row, not around 0
    weight_decay: float = 0.0
    family_loss: float = 0.0  # weight of choosing the right family at each pronoun

    def __post_init__(self) -> None:
        require(self.learning_rate > 0, "`learning_rate` must be above 0.")
        require_range(self, "output_learning_rate pronoun_learning_rate pronoun_output_learning_rate", 0)
        require_range(self, "weight_decay family_loss", 0)

    @property
    def output_rate(self) -> float:
        return self.learning_rate if self.output_learning_rate is None else self.output_learning_rate

    @property
    def pronoun_output_rate(self) -> float:
        own = self.pronoun_output_learning_rate
        return self.pronoun_learning_rate or 0 if own is None else own


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: int = 5
    max_tokens: int | None = None
    batch_size: int = 8  # examples in an update, over all devices
    validations: int | None = None  # checks in the whole run; None: one an epoch
    validation_examples: int | None = None
    patience: int = 2

    def __post_init__(self) -> None:
        require_range(self, "epochs max_tokens batch_size validations validation_examples patience", 1)


@dataclass(frozen=True, kw_only=True)
class Hardware:
    accelerator: str = "auto"
    devices: int = 1  # of each node
    nodes: int = 1  # torchrun sets this
    strategy: str = "ddp"  # for several devices. auto: ddp, unless only fsdp fits them
    micro_batch_size: int = 8  # the most that one device takes at once
    gradient_checkpointing: bool = False
    precision: str = "auto"  # mixed on a GPU, and for lora on a CPU that has bfloat16; float32 elsewhere
    save_dtype: str | None = None  # None: the regime's choice

    def __post_init__(self) -> None:
        if self.strategy not in STRATEGIES:
            raise unknown("strategy", self.strategy, STRATEGIES)
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS[:4])
        if self.save_dtype and self.save_dtype not in DTYPES:
            raise unknown("dtype", self.save_dtype, DTYPES)
        require_range(self, "devices nodes micro_batch_size", 1)

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes

    @property
    def is_sharded(self) -> bool:
        return self.strategy == "fsdp" and self.ranks > 1

    def micro_batches(self, examples: int) -> int:
        """Return the fewest micro-batches that hold one device's share of so many examples."""
        return -(-examples // (self.ranks * self.micro_batch_size))


_PARTS: dict[str, Any] = {"data": DataSettings, "learning": Learning, "schedule": Schedule, "hardware": Hardware}


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """All the settings of a training run. `regimes.settings_for` makes them from a regime's name."""

    regime: str
    regime_class: Any  # a subclass of Regime
    target: str | None = None  # the path of that class, if it is a user's own
    options: Any  # the regime's own, whose key is its name
    data: DataSettings
    learning: Learning
    schedule: Schedule
    hardware: Hardware
    seed: int = 0

    def __post_init__(self) -> None:
        require_range(self, "seed", 0)
        require(
            self.schedule.max_tokens or not self.data.source.is_endless, "These examples never end: set `max_tokens`."
        )
        self.regime_class.check(self)

    @classmethod
    def of(cls, regime_class: Any, /, regime: str, **values: Any) -> "TrainingSettings":
        parts: dict[str, Any] = {"options": build(regime_class.Options, **values.pop(regime, {}))}
        parts["target"] = values.pop(TARGET, None)
        for name, part in _PARTS.items():
            parts[name] = build(part, **{key.name: values.pop(key.name) for key in fields(part) if key.name in values})
        for key in values.keys() - {"seed"}:
            raise unknown("setting", key, [one.name for part in _PARTS.values() for one in fields(part)])
        return build(cls, regime=regime, regime_class=regime_class, **parts, **values)

    def flat(self) -> dict[str, Any]:
        values = {key: value for name in _PARTS for key, value in asdict(getattr(self, name)).items()}
        target = {TARGET: self.target} if self.target else {}
        return {"regime": self.regime, **target, **values, "seed": self.seed, self.regime: asdict(self.options)}

    def changed(self, **values: Any) -> "TrainingSettings":
        """Return a copy with these flat values changed. The regime cannot be changed."""
        assert "regime" not in values
        return self.of(self.regime_class, **self.flat() | values)

    @property
    def accumulation(self) -> int:
        return self.hardware.micro_batches(self.schedule.batch_size)

    @property
    def examples_at_once(self) -> int:
        """Return the size of one device's micro-batch, which is at most `micro_batch_size`."""
        return -(-self.schedule.batch_size // (self.hardware.ranks * self.accumulation))
