from pronoun_parity.cli import options
from pronoun_parity.progress import note


def embed(
    overrides: options.Overrides = None, multirun: options.Multirun = False, show_config: options.ShowConfig = False
) -> None:
    """Train and compare word vectors, tracked in MLflow.

    The variants are original, neutral, generic, pronouns, nouns, swap, swap-half and debiased.
    Finished vectors are not trained again, unless the code has changed.

    \b
    Examples:
      parity embed -m corpus=small-heap variant=original,neutral,debiased seed=0,1,2
      parity embed -m corpus=small-heap variant=original,neutral fraction=0.25,0.5,1.0 seed=0,1,2
    """
    from pronoun_parity.experiments.config import EMBED, as_yaml, compose

    if show_config:
        print(as_yaml(compose(overrides or [], EMBED)), end="")
        return

    from pronoun_parity.experiments.sweep import raise_failures
    from pronoun_parity.experiments.vector_study import STUDY, STUDY_FILE, compare_outcomes
    from pronoun_parity.reporting.audits import nonbinary_shortages, study_tables
    from pronoun_parity.reporting.results import CAUTION

    outcomes = STUDY.run(overrides or [], multirun=multirun)
    for folder, document in compare_outcomes(outcomes):
        for table in study_tables(document):
            table.print()
        note(
            "\n".join(
                [*nonbinary_shortages(document), *document["cautions"], CAUTION, f"All figures: {folder / STUDY_FILE}"]
            )
        )
    for outcome in outcomes:
        if "vectors" in outcome:
            note(f"{outcome['name']}: {outcome['vectors']}")
    raise_failures(outcomes)
