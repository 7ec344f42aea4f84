"""A learning curve: consistency on development data, against the neopronouns that training has shown."""

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.results import row_name
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.pronouns import FAMILIAR, word_pattern
from pronoun_parity.training.callbacks import Logger
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.module import PronounModule

MIDWAY_METRIC = "worst_consistency"  # logged only where stopping would still save something


class Curve:
    def __init__(self, context: TrainingContext, settings: EvaluationSettings, log: Logger) -> None:
        self._context, self._evaluation, self._log = context, Evaluation(settings), log
        self._families = [family for family in context.families if family not in FAMILIAR]
        self._counted_updates = self._neopronouns = 0

    def at_start(self) -> None:
        self._measure(0, 0, is_midway=False)

    def at_validation(self, module: PronounModule, update: int) -> None:
        if self._families:
            pattern, decode = word_pattern(self._families), self._context.tokenizer.decode
            examples = module.examples_seen(self._counted_updates, update)
            self._neopronouns += sum(len(pattern.findall(decode(tokens.tolist()))) for tokens in examples)
        self._counted_updates = update
        self._measure(update, module.tokens_seen(update), is_midway=update < len(module.updates))

    def _measure(self, update: int, tokens: int, *, is_midway: bool) -> None:
        results = self._evaluation.run(CausalModel(self._context.model, self._context.tokenizer))
        point = {"curve/tokens": float(tokens), "curve/neopronouns": float(self._neopronouns)}
        plain = (row for row in results.rows if row.family and not (row.case or row.prompts))
        point |= {f"curve/{row_name(vars(row))}": row.value or 0.0 for row in plain if row.metric == "consistency"}
        self._log(update, point | ({MIDWAY_METRIC: results.worst_consistency()} if is_midway else {}))
