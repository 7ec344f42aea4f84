import json
from pathlib import Path

from pronoun_parity.reporting.page.answer import answer
from pronoun_parity.reporting.page.labels import labelled
from pronoun_parity.reporting.page.runs import ModelRun

TEMPLATES = 20


def made_up_run(name, right, *, perplexity=100.0, two_people=0.74, **parameters):
    """A run that has xe right on that many of the templates."""
    (folder := Path(name)).mkdir()
    items = [
        {"metric": "consistency", "family": "xe", "template": str(n), "correct": n < right} for n in range(TEMPLATES)
    ]
    (folder / "predictions.jsonl").write_text("".join(f"{json.dumps(item)}\n" for item in items))
    rows = [("perplexity", None, perplexity), ("carry_over_two_people", "he", two_people)]
    document = dict.fromkeys(("items_hash", "protocol", "chat", "ordinary_text", "ordinary_tokens")) | {
        "pool": ["he", "xe"],
        "benchmark": "builtin-test",
        "confusion": {},
        "results": [{"metric": m, "family": f, "case": None, "value": v, "high": v + 0.1} for m, f, v in rows],
    }
    shared = {"model": "m", "model.id": "m", "split": "10", "tokenizer": "ptp", "regime": "lexical", "pronouns": "xe"}
    own = shared | {key.replace("__", "."): value for key, value in parameters.items()}
    return ModelRun(id=name, name=name, state="finished", parameters=own, metrics={}, results=folder, document=document)


def test_the_answer_names_the_best_run_its_lead_and_its_harm():
    runs = labelled(
        [
            made_up_run("a", 0, tokenizer="orig", regime="none", split="none"),
            made_up_run("b", 16, perplexity=150.0, two_people=0.28, regime__learning_rate="0.001"),
            made_up_run("c", 15, two_people=0.70, regime__learning_rate="0.000125"),
        ]
    )
    fast, slow = "ptp lexical, learning rate 0.001 [harm]", "ptp lexical, learning rate 0.000125"
    assert [run.label for run in runs] == ["base", fast, slow]
    first, *rest = answer(runs)
    assert f"is “{fast}”: it is right 80%" in first and "changed by +50.0%" in first
    assert f"5 points above “{slow}”, which is within noise" in first
    assert "80 points above “base”, which is beyond noise" in first
    assert rest[0] == f"The best run that did no clear harm is “{slow}”, with 75%."
    assert rest[-1].endswith("perplexity rose by 50%; carry-over, two people fell from 0.74 to 0.28 for he.")


def test_a_harmless_run_that_gained_nothing_is_not_recommended():
    runs = labelled(
        [
            made_up_run("a", 2, tokenizer="orig", regime="none", split="none"),
            made_up_run("b", 16, perplexity=150.0),
            made_up_run("c", 2, tokenizer="orig"),
        ]
    )
    assert list(answer(runs))[1] == "No run beat the base model without doing clear harm."


def test_a_label_leaves_out_a_setting_that_follows_from_another():
    sizes = [("a", "4", "0.000125"), ("b", "16", "0.00025")]
    runs = labelled([made_up_run(name, 3, regime__batch_size=n, regime__learning_rate=rate) for name, n, rate in sizes])
    assert [run.label for run in runs] == ["ptp lexical, batch size 4", "ptp lexical, batch size 16"]
    assert "tokenizer=orig regime=none" in list(answer(runs))[-1]
