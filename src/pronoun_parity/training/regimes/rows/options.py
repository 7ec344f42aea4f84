"""The keys under `regime.rows`."""

from dataclasses import dataclass

from pronoun_parity.training.settings import require_range


@dataclass(frozen=True, kw_only=True)
class RowSettings:
    """The ingredients of the `rows` regime. docs/adapting.md has the results of their defaults."""

    familiar: bool = True  # train the rows of he, she and they too
    whiten: bool = True  # move output rows in coordinates where hidden states have unit variance
    shared: bool = True  # give each family an offset that all its rows share
    anchor: float = 30.0  # weight of keeping the output rows' behaviour on ordinary text
    teacher: float = 4.0  # weight of keeping what the model expects in a passage, but for which pronoun
    strays: float = 60.0  # weight, with a teacher, against unwanted pronouns and slashes
    anchor_tokens: int = 20_000
    input_gain: float = 35.0  # an input row's step, in typical entries for each unit of learning rate
    common_frequency: float | None = 1.5e-4  # input rows of tokens more frequent than this move less

    def __post_init__(self) -> None:
        require_range(self, "anchor teacher strays input_gain common_frequency", 0)
        require_range(self, "anchor_tokens", 1)
