"""How to train."""

from dataclasses import dataclass, field

from pronoun_parity.errors import require, unknown

REGIMES = ("none", "full", "lexical", "rows")
EXAMPLES = ("windows", "passages")
STRATEGIES = ("ddp", "fsdp")


@dataclass(frozen=True, kw_only=True)
class RowSettings:
    """The ingredients of the `rows` regime. docs/adapting.md measures what each is worth."""

    familiar: bool = True  # train the rows of he, she and they too
    whiten: bool = True  # move output rows in coordinates where hidden states have unit variance
    shared: bool = True  # give each family an offset that all its rows share
    anchor: float = 30.0  # weight of keeping the output rows' behaviour on ordinary text
    teacher: float = 4.0  # weight of keeping what the model expects in a passage, but for which pronoun
    strays: float = 60.0  # weight, with a teacher, against unasked-for pronouns and slashes
    anchor_tokens: int = 20_000
    input_gain: float = 35.0  # an input row's step, in typical entries for each unit of learning rate
    common_frequency: float | None = 1.5e-4  # input rows of tokens more frequent than this move less


@dataclass(frozen=True, kw_only=True)
class ResumeSettings:
    """How often a run saves its state. This changes no result."""

    seconds: float = 60
    updates: int | None = None  # if set, in place of `seconds`


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    regime: str
    learning_rate: float = 1e-4
    output_learning_rate: float | None = None  # of an untied output matrix, in `full` and `lexical`; None: the same
    centre_new_rows: bool = True  # start `ptp`'s output rows around the mean row, not around 0
    weight_decay: float = 0.0
    examples: str = "windows"
    window: int = 256
    declarations: float = 0.0  # share of examples that start with one
    family_loss: float = 0.0  # weight of choosing the right family at each pronoun
    written: float = 0.5  # share of passages made of our own sentences
    two_people: float = 0.25  # share of passages with a second person
    silent: float = 0.15  # share of passages that do not show the pronouns first
    epochs: int = 5
    max_tokens: int | None = None
    batch_size: int = 8  # examples in an update, over all devices
    micro_batch_size: int = 8  # the most that one device takes at once
    validations: int | None = None  # checks in the whole run; None: one an epoch
    validation_examples: int | None = None
    patience: int = 2
    accelerator: str = "auto"
    devices: int = 1  # of each node
    nodes: int = 1  # torchrun sets this
    strategy: str = "ddp"  # for several devices
    gradient_checkpointing: bool = False
    precision: str = "auto"  # FP16 mixed on a GPU, float32 elsewhere
    seed: int = 0
    rows: RowSettings = field(default_factory=RowSettings)

    def __post_init__(self) -> None:
        if self.regime not in REGIMES:
            raise unknown("regime", self.regime, REGIMES)
        if self.examples not in EXAMPLES:
            raise unknown("kind of examples", self.examples, EXAMPLES)
        if self.strategy not in STRATEGIES:
            raise unknown("strategy", self.strategy, STRATEGIES)
        counts = ("epochs", "max_tokens", "batch_size", "micro_batch_size", "validations", "validation_examples")
        for name in (*counts, "patience", "devices", "nodes"):
            value = getattr(self, name)
            require(value is None or value >= 1, f"{name} must be at least 1, and is {value}.")
        for name in ("declarations", "written", "two_people", "silent"):
            require(0 <= getattr(self, name) <= 1, f"{name} is a share, so it must be from 0 to 1.")
        require(self.window >= 2, "window must be at least 2 tokens.")
        require(self.learning_rate > 0, "learning_rate must be above 0.")
        require(self.family_loss >= 0 and self.rows.anchor >= 0, "The weight of a loss cannot be negative.")
        require(self.seed >= 0, "The seed must be 0 or more.")
        require(self.examples == "windows" or self.max_tokens, "Passages are drawn without end: set max_tokens.")
        require(not (self.is_sharded and self.regime == "rows"), "`rows` trains too little to shard. Use strategy=ddp.")

    @property
    def ranks(self) -> int:
        return self.devices * self.nodes

    @property
    def is_sharded(self) -> bool:
        return self.strategy == "fsdp" and self.ranks > 1

    @property
    def has_teacher(self) -> bool:
        return self.regime == "rows" and self.rows.teacher > 0

    @property
    def accumulation(self) -> int:
        return self.micro_batches(self.batch_size)

    def micro_batches(self, examples: int) -> int:
        """The fewest that hold one device's share of so many examples."""
        return -(-examples // (self.ranks * self.micro_batch_size))


# What `parity adapt` runs. conf/regime/rows.yaml says the same, and a test holds that.
ADAPT = TrainingSettings(
    regime="rows",
    learning_rate=6e-3,
    examples="passages",
    declarations=0.6,
    family_loss=1.5,
    max_tokens=100_000,
    batch_size=16,
    micro_batch_size=8,
    validations=2,
    validation_examples=128,
)
