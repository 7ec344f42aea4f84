"""Our benchmarks as tasks of lm-evaluation-harness."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import yaml

from pronoun_parity.errors import require
from pronoun_parity.evaluation.measures.choices import as_choice, candidates
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.storage import FORMAT_VERSION, atomic_folder, write_json_lines, write_manifest
from pronoun_parity.text.prompts import prompt_for_reply

GROUP = "pronoun_parity"


def write_tasks(evaluation: Evaluation, tokenizer: Any, folder: Path, *, overwrite: bool) -> list[str]:
    """Write a task for each family of the templates and for each kind of conversation, and return their names."""
    require(not evaluation.ruff, "RUFF's authors keep it locked, so it is never written out. Leave it out.")
    tasks: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for items, _, protocol in evaluation.questions(["consistency"]):
        for item in (item for item in items if item.template.text):
            words, group = candidates("consistency", item, items.pool), item.template.group
            context, blanks, _, _ = as_choice(item, "consistency", words, protocol, evaluation.settings.chat)
            text = (prompt_for_reply(tokenizer, context.messages) if context.messages else "") + context.text
            before = text.rstrip(" ")
            name = "_".join(filter(None, [GROUP, *(group[:2] if group else [item.family.name])]))
            answers = [number for number, word in enumerate(words) if word in item.answers]
            choices = [text[len(before) :] + blank for blank in blanks]
            tasks[re.sub(r"\W+", "_", name)].append({"context": before, "choices": choices, "answers": answers})
    with atomic_folder(folder, "harness", overwrite=overwrite) as temporary:
        for name, documents in tasks.items():
            write_json_lines(temporary / f"{name}.jsonl", documents)
            _write_yaml(temporary / f"{name}.yaml", _task(name, folder.resolve() / f"{name}.jsonl"))
        mean = {"metric": "acc", "aggregation": "mean", "weight_by_size": True}
        _write_yaml(temporary / f"{GROUP}.yaml", {"group": GROUP, "task": list(tasks), "aggregate_metric_list": [mean]})
        write_manifest(temporary, "harness", benchmark=evaluation.settings.benchmark, items_hash=evaluation.items_hash)
    return list(tasks)


def _task(name: str, data: Path) -> dict[str, Any]:
    return {
        "task": name,
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(data)}},
        "test_split": "test",
        "output_type": "multiple_choice",
        "doc_to_text": "context",
        "doc_to_choice": "choices",
        "doc_to_target": "answers",
        "target_delimiter": "",
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
        "metadata": {"version": FORMAT_VERSION},
    }


def _write_yaml(path: Path, config: dict[str, Any]) -> None:
    path.write_text(yaml.safe_dump(config, sort_keys=False), encoding="utf-8")
