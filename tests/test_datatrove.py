import json
from pathlib import Path

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import JsonlReader
from datatrove.pipeline.writers import JsonlWriter
from support import json_lines

from pronoun_parity.datatrove import CheckPronouns, RewritePronouns


def test_the_step_runs_in_the_local_executors_workers():
    Path("in").mkdir()
    for number, text in enumerate(["She is a chairman.", "It rains."]):
        Path(f"in/{number}.jsonl").write_text(json.dumps({"text": text, "id": str(number)}))
    steps = [JsonlReader("in"), RewritePronouns("they", nouns=True), JsonlWriter("out", compression=None)]
    stats = LocalPipelineExecutor(steps, tasks=2, workers=2, logging_dir="logs", start_method="spawn").run()
    texts = [row["text"] for path in sorted(Path("out").iterdir()) for row in json_lines(path)]
    assert texts == ["They are a chairperson.", "It rains."]
    assert [stats.stats[1][key].total for key in ("total", "changed", "verb edits")] == [2, 1, 1]


def test_the_checker_lists_mends_and_drops():
    def run(**options):
        chat = [{"role": "user", "content": "Don't call me sir."}, {"role": "assistant", "content": "Yes, sir."}]
        texts = ["Ash (xe/xem) won. I am proud of xe's work.", "It rains."]
        documents = [Document(text, str(number), metadata={"chat": chat}) for number, text in enumerate(texts)]
        return list(CheckPronouns(**options).run(documents))

    assert [[one["rule"] for one in kept.metadata["misgendering"]] for kept in run()] == [["form"], []]
    assert [kept.text for kept in run(drop=True)] == ["It rains."]
    assert run(fix=True, drop=True)[0].text == "Ash (xe/xem) won. I am proud of xir work."
    assert run(messages="chat")[1].metadata["misgendering"][0]["message"] == 1
