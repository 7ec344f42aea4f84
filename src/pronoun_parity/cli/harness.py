from typing import Annotated

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.evaluation.settings import EvaluationSettings as Settings
from pronoun_parity.progress import note


def harness(
    output: options.OutputFolder,
    benchmark: options.Benchmark = "builtin-test,conversations-test",
    pronouns: options.Pronouns = Settings.pronouns,
    model: Annotated[str | None, Option(help="Put the conversations in this model's chat template.")] = None,
    names: options.Names = Settings.names,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Write our benchmarks as tasks of lm-evaluation-harness.

    \b
    Example:
      parity harness -o tasks && lm_eval --include_path tasks --tasks pronoun_parity --model_args pretrained=gpt2
    """
    from pronoun_parity.evaluation.harness import GROUP, write_tasks
    from pronoun_parity.evaluation.suite import Evaluation
    from pronoun_parity.models.loading import ModelSource

    evaluation = Evaluation(Settings(pronouns=pronouns, benchmark=benchmark, names=names, seed=seed))
    tasks = write_tasks(evaluation, model and ModelSource(id=model).load_tokenizer(), output, overwrite=overwrite)
    note(f"Wrote {len(tasks)} tasks. Run them with: lm_eval --include_path {output} --tasks {GROUP} ...")
