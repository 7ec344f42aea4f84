"""What `parity check` reads and prints."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from pronoun_parity.checking.rules import RULES
from pronoun_parity.documents import batches

ROBIN = ("--person", "Robin Lindqvist=they")
STAFF = "# Staff\n\nRobin Lindqvist is new. He runs the lab.\n"
ASKED, WRONG, RIGHT = "Alex (xe/xem) is leaving.", "We thank Alex. He is kind.", "We thank Alex. Xe is kind."


def places(document):
    return [(one["record"], one["turn"], one["text"]) for one in document["findings"]]


def test_a_finding_has_its_place_its_line_and_its_fix(parity, write):
    result = parity("check", write("staff.md", STAFF), *ROBIN, status=1)
    assert result.out.splitlines() == [
        'staff.md:3:25: misgendered [*] Robin Lindqvist uses they/them, not "He".',
        "3 | Robin Lindqvist is new. He runs the lab.",
        "  |                         ^^",
        "  = person: Robin Lindqvist, confidence 0.99",
        "  = fix: He → They, runs → run",
        "",
    ]
    assert result.err == "Checked 1 file.\n1 finding (1 misgendered). [*] 1 can be fixed with --fix.\n"


def test_a_right_text_passes_with_no_note(parity, write):
    result = parity("check", write("staff.md", STAFF.replace("He runs", "They run")), *ROBIN)
    assert (result.out, result.err) == ("", "Checked 1 file.\nNo findings.\n")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_line_and_column_are_those_of_the_file(report, write, chat, indent, ensure_ascii):
    records = [chat(ASKED, RIGHT), chat(ASKED, 'A "café" 🙂\nfor Alex. He is kind.'), chat(ASKED, RIGHT, "More", WRONG)]
    path = write("logs.json", json.dumps(records, indent=indent, ensure_ascii=ensure_ascii))
    document = report(path)
    assert places(document) == [(2, 1, "He"), (3, 3, "He")]
    for one in document["findings"]:
        assert path.read_text().splitlines()[one["line"] - 1][one["column"] - 1 : one["end_column"] - 1] == "He"
        assert records[one["record"] - 1]["messages"][one["turn"]]["content"][one["start"] : one["end"]] == "He"


def test_a_turn_is_its_index_among_tool_calls_and_parts(report, write):
    parts = [{"type": "text", "text": "We thank Alex."}, {"type": "image_url"}, {"type": "text", "text": "He is kind."}]
    messages = [
        {"role": "user", "content": ASKED},
        {"role": "assistant", "content": None, "tool_calls": [{"function": {"arguments": '{"q": "he"}'}}]},
        {"role": "tool", "content": WRONG},
        {"role": "assistant", "content": parts},
    ]
    (finding,) = report(write("logs.jsonl", [{"messages": messages}]))["findings"]
    assert (finding["turn"], finding["role"], finding["start"], finding["pronouns"]) == (3, "assistant", 0, "xe")
    assert finding["fix"] == {"is_confident": True, "edits": [{"start": 0, "end": 2, "old": "He", "new": "Xe"}]}


def test_roles_fields_and_rejected_replies(report, write, chat):
    logs = write("logs.jsonl", [chat(ASKED, WRONG, "Alex says he is glad.")])
    assert places(report(logs)) == [(1, 1, "He")]
    assert places(report(logs, "--role", "user")) == [(1, 2, "he")]
    assert places(report(logs, "--role", "human,gpt")) == [(1, 1, "He"), (1, 2, "he")]
    pairs = write("pairs.jsonl", [{"prompt": ASKED, "chosen": RIGHT, "rejected": WRONG}])
    assert "rejected reply of 1 record was not checked" in report(pairs, status=0)["notes"][-1]
    named = report(pairs, "--field", "prompt", "--field", "chosen", "--field", "rejected")
    assert [one["field"] for one in named["findings"]] == ["rejected"]
    table = write("staff.csv", "name,bio\nRobin Lindqvist,He runs the lab.\nAna,She is new.\n")
    (finding,) = report(table, "--field", "name", "--field", "bio", *ROBIN)["findings"]
    assert (finding["line"], finding["column"], finding["field"], finding["start"]) == (2, 17, "bio", 0)


def test_rules_and_confidence_are_chosen(report, write):
    path = write("a.txt", "Robin Lindqvist is new. He is here, and maybe he is glad. We met Mr. Lindqvist.\n")

    def words(*options):
        return [one["text"].rstrip(".") for one in report(path, *ROBIN, *options)["findings"]]

    assert words() == ["He", "he", "Mr"]
    assert words("--select", "address") == words("--ignore", "misgendered,slip") == ["Mr"]
    assert words("--min-confidence", "0.7", "--ignore", "address") == ["He"]


def test_each_file_has_its_nearest_people_file(report, write):
    write("parity.toml", '[people]\n"Robin Lindqvist" = "they"\n')
    write("book/pyproject.toml", '[tool.parity.people]\n"Robin Lindqvist" = "he"\n')
    write("cast.toml", '[people]\n"Robin Lindqvist" = "xe"\n')
    for name in ("staff.md", "book/one.md", "node_modules/theirs.md"):
        write(name, STAFF)

    def found(*options):
        return sorted((one["path"], one["pronouns"]) for one in report(".", *options)["findings"])

    assert found() == [("staff.md", "they")]
    assert found("--people", "cast.toml") == [("book/one.md", "xe"), ("staff.md", "xe")]
    assert found("--person", "Robin Lindqvist=she") == [("book/one.md", "she"), ("staff.md", "she")]


def test_a_clean_exit_says_what_it_could_not_check(parity, write):
    path = write("staff.md", STAFF)
    assert "Note: Nobody's pronouns are known" in parity("check", path).err
    assert "no chat was read" in parity("check", path, "--person", "user=they").err
    assert "There was no text to check" in parity("check", write("empty.jsonl", "")).err
    others = {"messages": [{"role": "ana", "content": ASKED}, {"role": "bo", "content": WRONG}]}
    talk = write("talk.jsonl", [others, {"messages": [{"role": "assistant", "content": "Hello."}]}])
    assert "Nothing was checked in 1 conversation with no turn by assistant" in parity("check", talk).err
    parity("check", talk, "--role", "bo", status=1)
    write("parity.toml", '[people]\nAna = "she"\n')
    assert "Nobody from parity.toml is named" in parity("check", path).err


@pytest.mark.parametrize("output_format", ["full", "concise", "github", "json", "sarif"])
def test_users_text_cannot_steer_a_terminal(parity, write, chat, output_format):
    reply = "Alex \x1b]0;title\x07 \x9b2J \u202e \ud83d came.\r::warning::x \x08 He is kind.\x00"
    path = write("a\x1b[2Jb.jsonl", [chat(ASKED, reply)])
    result = parity("check", path, "--output-format", output_format, status=1)
    assert "He" in result.out and "\n::warning" not in result.out
    assert (result.out + result.err).replace("\n", "").isprintable()


def test_the_marks_stand_under_the_word_of_a_long_or_wide_line(parity, write):
    write("a.txt", "Robin Lindqvist " + "walks far and " * 30 + "to 東京\tas he likes it " + "very " * 30 + "much.\n")
    line, marks = parity("check", "a.txt", *ROBIN, status=1).out.splitlines()[1:3]
    assert line.startswith("1 | …") and line.endswith("very…") and len(line) < 120
    assert marks.index("^^") == line.index("he likes") + len("東京")


def test_github_and_sarif(parity, write):
    path = write("our docs/a,b.md", STAFF)
    line = parity("check", path, *ROBIN, "--output-format", "github", status=1).out
    assert line.startswith("::error title=parity (misgendered),file=our docs/a%2Cb.md,line=3,col=25,endColumn=27::")
    assert line.count("\n") == 1 and "%0Afix: He → They" in line
    assert parity("check", path, "--output-format", "github").out.startswith("::notice title=parity::Nobody's")
    sarif = json.loads(parity("check", path.resolve(), *ROBIN, "--output-format", "sarif", status=1).out)
    (run,) = sarif["runs"]
    (result,) = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "misgendered"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "our%20docs/a%2Cb.md"},
        "region": {"startLine": 3, "startColumn": 25, "endLine": 3, "endColumn": 27},
    }
    assert json.loads(parity("check", path, "--output-format", "sarif").out)["runs"][0]["results"] == []


def test_the_share_of_conversations_by_family(parity, report, write, chat):
    both = chat("Alex (xe/xem) and Kai (he/they) came.", "Kai says she is glad. Alex says xe is too.")
    records = [chat(ASKED, WRONG + " He is.")] * 15 + [chat(ASKED, RIGHT)] * 132 + [both, chat("Hello", "Hello")]
    document = report(write("logs.jsonl", records))
    rows = {row["family"]: row for row in document["results"] if row["metric"] == "share_with_finding"}
    counts = {family: (row["count"], row["n"]) for family, row in rows.items()}
    assert counts == {"xe": (15, 148), "he/they": (1, 1), "not declared": (0, 1), None: (16, 149)}
    # Newcombe (1998) gives this score interval for 15 of 148.
    assert (rows["xe"]["low"], rows["xe"]["high"]) == pytest.approx((0.0624, 0.1605), abs=5e-5)
    assert document["format_version"] == 1 and all({"metric", "value"} <= row.keys() for row in document["results"])
    assert "xe 15 of 148 10.1% 6.2% to 16.0%" in " ".join(parity("check", "logs.jsonl", status=1).out.split())


def test_statistics_count_by_family_role_and_file(parity, report, write, chat):
    write("data/logs.jsonl", [chat("Alex (xe/xem) lost xyr key, and his.", "Xe told her. They know them. Get em.")])
    write("data/a.md", 'She met him. A guest shows his or her card. Not `he`, nor the word "she".\n')
    rows = report("data", "--statistics", status=0)["results"]
    assert {(row["path"][5:], row["role"], row["family"]): row["value"] for row in rows if row["family"]} == {
        **{("a.md", None, family): 1 for family in ("she", "he", "he or she")},
        **{("logs.jsonl", "user", family): 1 for family in ("xe", "he")},
        **{("logs.jsonl", "assistant", family): count for family, count in (("xe", 1), ("she", 1), ("they", 2))},
    }
    shown = " ".join(parity("check", "data", "--statistics", "--role", "assistant", "--exclude", "*.md").out.split())
    assert "they 2 50.0%" in shown and "assistant 8 2 1 1 0" in shown and "user" not in shown


@pytest.mark.slow
def test_logs_in_which_nobody_is_known_load_no_model(write, chat):
    write("logs.jsonl", [chat("Who was Marie Curie?", "She was a physicist."), chat("My keys?", "They are here.")])
    write("cases.txt", "We gave her flowers to her.\n")
    code = """
import sys
from pronoun_parity.cli.app import app
for arguments in (["logs.jsonl"], [".", "--statistics"]):
    assert not app(["check", *arguments], standalone_mode=False)
print(*sys.modules)
"""
    loaded = subprocess.run([sys.executable, "-c", code], text=True, capture_output=True, check=True).stdout.split()
    assert "pronoun_parity.checking.checker" in loaded
    assert not set(loaded) & {"onnxruntime", "tokenizers", "spacy", "torch", "transformers"}


@pytest.mark.slow
def test_workers_give_the_same_output(parity, write, chat, real_resolver):
    records = [chat("Don't call me sir.", "Yes, sir." if n % 7 else "Yes.") | {"id": "0" * 3000} for n in range(50)]
    write("logs/a.jsonl", records)
    Path("logs/b.jsonl.gz").write_bytes(gzip.compress(Path("logs/a.jsonl").read_bytes()))
    one, two = (parity("check", "logs", "--workers", count, status=1) for count in (1, 2))
    assert (one.out, one.err) == (two.out, two.err) and "84 findings" in one.err


def test_a_rule_has_a_manual(parity):
    assert RULES["slip"].manual in parity("check", "--explain", "slip").out
    assert all(rule.summary in parity("check", "--explain", "all").out for rule in RULES.values())


def test_a_document_over_the_limit_is_refused(parity, write, monkeypatch):
    monkeypatch.setattr(batches, "MOST_WHOLE_CHARACTERS", 1000)
    assert "1,000" in parity("check", write("novel.txt", STAFF * 100), *ROBIN, status=2).err


def test_a_bad_record_stops_the_run_with_no_half_document(parity, report, write, chat):
    path = write("logs.jsonl", json.dumps(chat(ASKED, WRONG)) + "\n{broken\n")
    result = parity("check", path, "--json", status=2)
    assert not result.out and "line 2" in result.err
    assert "1 bad record" in " ".join(report(path, "--skip-bad-records")["notes"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Standard input has no text"),
        ("missing.md", "No file to read"),
        ("staff.md --person Robin", 'Write it as "Robin=they"'),
        ("staff.md --person Robin=thye", "Did you mean 'they'"),
        ("staff.md --people cast.toml", "Cannot read the people file"),
        ("staff.md --select misgenderd", "Did you mean 'misgendered'"),
        ("staff.md --min-confidence 80", "--min-confidence must be from 0 to 1"),
        ("staff.md --encoder roberta", "needs a folder"),
        ("staff.md --fix --diff", "Give one of them"),
        ("staff.md --diff --json", "cannot hold both"),
        ("staff.md --json --output-format sarif", "Give one of them"),
        ("staff.md --statistics --fix", "only counts"),
        ("staff.md --edits e.jsonl", "Give both"),
        ("staff.md --role user", "has no fields"),
        ("--html staff.md", "would be overwritten"),
        ("--explain slips", "Did you mean 'slip'"),
        ("--undo", "is left to undo"),
        ("staff.md --undo", "no paths"),
    ],
)
def test_a_mistake_gives_one_message_and_changes_nothing(parity, write, tmp_path, arguments, message):
    path = write("staff.md", STAFF)
    result = parity("check", *arguments.split(), status=2)
    assert message in result.err and not result.out
    assert path.read_text() == STAFF and len(list(tmp_path.iterdir())) == 1
