import csv
import io
import json
from pathlib import Path

from pronoun_parity.reporting.page.answer import answer
from pronoun_parity.reporting.page.labels import labelled
from pronoun_parity.reporting.page.methods import methods_of
from pronoun_parity.reporting.page.opening import opening
from pronoun_parity.reporting.page.runs import ModelRun
from pronoun_parity.reporting.page.seeds import sweep_summary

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
        "results": [
            {"metric": m, "family": f, "case": None, "value": v, "low": v - 0.1, "high": v + 0.1} for m, f, v in rows
        ],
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


def seeded_runs():
    cells = [("ptp", "0", 18), ("ptp", "1", 16), ("ptp", "2", 17), ("orig", "0", 3), ("orig", "1", 4), ("orig", "2", 5)]
    return [made_up_run(f"{kind}{seed}", right, tokenizer=kind, seed=seed) for kind, seed, right in cells]


def test_the_answer_compares_methods_and_never_one_methods_seeds():
    first = next(answer(labelled(seeded_runs())))
    assert "best method for xe on builtin-test is “ptp lexical”: it is right 85%" in first
    assert "mean of 3 seeds (80% to 90%). That is 65 points above “orig lexical”, which is beyond noise" in first
    assert "one seed" not in first
    assert "The only method" in next(answer(labelled([made_up_run(s, 9, seed=s) for s in "01"])))


def test_one_lucky_seed_does_not_win():
    cells = [("ptp", "0", 20), ("ptp", "1", 4), ("orig", "0", 13)]
    first = next(answer(labelled([made_up_run(k + s, right, tokenizer=k, seed=s) for k, s, right in cells])))
    assert "is “orig lexical, seed 0”" in first and "within noise" in first and "seed 0” has one seed" in first


def test_a_setting_that_changes_with_the_seed_still_makes_another_method():
    runs = labelled([made_up_run(s, 3, seed=s, regime__learning_rate=rate) for s, rate in (("0", "0.1"), ("1", "0.2"))])
    assert [one.label for one in methods_of(runs)] == [
        f"ptp lexical, learning rate 0.{n + 1}, seed {n}" for n in (0, 1)
    ]


def test_a_sweeps_summary_has_the_mean_the_spread_and_the_test():
    spread, tests = (list(csv.DictReader(io.StringIO(table.csv()))) for table in sweep_summary(seeded_runs()))
    columns = ("seeds", "mean", "standard deviation", "lowest seed", "highest seed")
    assert {row["method"]: [float(row[name]) for name in columns] for row in spread} == {
        "ptp lexical": [3, 0.85, 0.05, 0.8, 0.9],
        "orig lexical": [3, 0.2, 0.05, 0.15, 0.25],
    }
    (test,) = tests
    assert (test["this method"], test["consistency is"], test["xe"]) == ("ptp lexical", "better for xe", "0.65")
    assert float(test["xe low"]) > 0 and float(test["xe p"]) < 0.05
    assert not list(sweep_summary([made_up_run("alone", 3, seed="0")]))


def test_the_opening_has_a_sentence_for_each_base_model_and_compares_no_models():
    base = {"tokenizer": "orig", "regime": "none", "split": "none"}
    runs = labelled(
        [
            made_up_run("a", 1, **base, model="small", evaluation__measures="all"),
            made_up_run("b", 16, perplexity=150.0, model="small"),
            made_up_run("c", 10, **base, model="large", evaluation__measures="['consistency']"),
            made_up_run("d", 11, model="large"),
            made_up_run("e", 4, **base, model="alone"),
        ]
    )
    assert [run.label for run in runs if run.is_base] == ["small, base", "large, base", "alone, base"]
    blocks, start = list(opening(runs)), "For someone who uses xe, {} chooses the right pronoun {} of the time".format
    assert [block for block in blocks if isinstance(block, str)] == [
        f"{start('small', '5%')} as it comes, and 80% after its best training, “ptp lexical”: a real gain, and that "
        "training makes it clearly worse in other ways.",
        f"{start('large', '50%')} as it comes, and 55% after its best training, “ptp lexical”: a change that could "
        "be noise.",
        f"{start('alone', '20%')}.",
    ]
    assert blocks[1].rows == [["base", "5%", "+0.0%"], ["ptp lexical [harm]", "80% ▲", "+50.0%"]]
