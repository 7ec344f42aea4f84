import inspect
import json
from pathlib import Path

import numpy as np
import pytest
import release
from support import json_lines
from transformers import AutoModelForCausalLM

import pronoun_parity
from pronoun_parity import ParityError, adapt, audit, evaluate
from pronoun_parity.errors import explain, reworded
from pronoun_parity.evaluation.backends.interface import Ability, Backend
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.storage import read_results


@pytest.mark.parametrize("name", ["evaluate", "adapt", "audit"])
def test_a_function_takes_what_its_command_takes(name):
    flags = {flag[2:].replace("-", "_") for flag in release.commands()[name] if flag.startswith("--")} - {"json"}
    assert flags <= inspect.signature(getattr(pronoun_parity, name)).parameters.keys()


def test_a_model_in_memory_scores_as_its_folder_does_and_is_left_as_it_was(parity, models, tokenizer):
    flags = ["--pronouns", "xe,fae", "--measures", "consistency,carry_over", "--names", 1, "--json"]
    expected = json.loads(parity("evaluate", models.untied, *flags).out)
    model = AutoModelForCausalLM.from_pretrained(models.untied).train()
    result = evaluate(
        model, tokenizer, pronouns=["xe", "fae"], measures=["consistency", "carry_over"], names=1, fail_under=1
    )
    assert result.rows == expected["results"] and model.training and not result.passed
    assert f"<td>{result.value('consistency', 'fae'):.3f} [" in result._repr_html_() and "carry-over" in repr(result)
    with pytest.raises(ParityError, match="needs its `tokenizer`"):
        evaluate(model)


def test_adapt_and_whose_words_an_error_uses(parity, models, corpus_file):
    result = adapt(models.untied, "out", corpus=corpus_file, max_tokens=700, measures=["consistency"], names=1)
    assert [read_results(result.folder / part)["results"] for part in ("before", "after")] == [
        result.before.rows,
        result.rows,
    ]
    with pytest.raises(ParityError, match="pass `overwrite=True`"):
        adapt(models.untied, "out")
    assert "pass --overwrite." in parity("adapt", models.untied, "-o", "out", status=2).err


def test_advice_that_a_caller_cannot_take_is_left_out():
    message = reworded(explain(MemoryError()), {"dtype": "--dtype"})
    assert "--dtype bfloat16" in message and "micro_batch_size" not in message and "limit" not in message


def test_audit(parity):
    words = [f"{column}{n}" for column in "xyab" for n in range(3)]
    rows = zip(words, np.random.default_rng(0).normal(size=(12, 4)), strict=True)
    Path("v.txt").write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows))
    Path("own.csv").write_text("x,y,a,b\n" + "".join(",".join(words[n::3]) + "\n" for n in range(3)))
    result = audit(Path("v.txt"), tests=["W6"], word_sets=["own.csv"])
    assert result.document == json.loads(
        parity("audit", "v.txt", "--tests", "W6", "--word-sets", "own.csv", "--json").out
    )
    assert result.rows[0]["value"] is not None and "<caption>WEAT</caption>" in result._repr_html_()


def test_the_development_half_stays_so_beside_a_file(models):
    Path("mine.csv").write_text("template,form\n{name} left. {mask_token} ran.,nom\n")
    evaluate(models.untied, benchmark=["builtin-dev", "mine.csv"], measures="carry_over", names=1, predictions="p")
    assert {row["template"].partition(":")[0] for row in json_lines("p")} == {"carry-over-dev", "two-people-dev"}


def test_what_a_backend_cannot_do_has_a_reason():
    class Parrot(Backend):
        kind, abilities = "parrot", {Ability.GENERATION}

        def generate(self, contexts, **_):
            return [" she left."] * len(contexts)

    results = Evaluation(EvaluationSettings(benchmark="builtin-dev", generations=2)).run(Parrot())
    assert results.values("generation_consistency") == {"he": 0, "she": 1, "they": 0, "xe": 0}
    assert {row.reason for row in results.rows if row.metric == "perplexity"} == {
        "this parrot model cannot measure perplexity"
    }
