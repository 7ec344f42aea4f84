"""The page of findings."""

import os
import shutil
from pathlib import Path

import pytest
from lxml import html

from pronoun_parity.reporting.findings import page

ASKED, WRONG = "Alex (xe/xem) is leaving.", "We thank Alex. He is kind."
MARKUP = "<script>document.title='ran'</script><b id=bold><img src=x onerror=alert(1)>{{ 7*7 }} &amp;"
FILLER = "The road went on through the hills. "


def parsed():
    return html.fromstring(Path("findings.html").read_bytes())


@pytest.mark.slow
def test_a_reviewer_reads_each_finding_in_its_conversation(parity, write, chat):
    from playwright.sync_api import expect, sync_playwright

    program = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not program:
        pytest.skip("needs chromium on the path, or CHROMIUM")
    turns = [f"{ASKED} {MARKUP}\n  {'w' * 300}", f"{WRONG} {MARKUP}", "Thanks."]
    logs = write("<i>logs.jsonl", [chat(*turns), chat("Hi", "Hello"), chat("Don't call me sir.", "Yes, sir.")])
    parity("check", logs, "--html", "findings.html", status=1)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        tab, requests = browser.new_page(), []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(Path("findings.html").resolve().as_uri())
        assert len(requests) == 1 and tab.title() == "pronoun-parity findings"
        assert not tab.locator("script, img, #bold, h3 i").count()
        assert tab.locator("article").first.locator(".text").all_text_contents() == turns
        assert tab.locator("mark").all_text_contents() == ["He", "sir"]
        expect(tab.locator("tbody tr").last).to_contain_text("2 of 3")
        for width in (1280, 360):
            tab.set_viewport_size({"width": width, "height": 740})
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
            assert tab.evaluate("[...document.querySelectorAll('.text')].every(p => p.scrollWidth <= p.clientWidth)")
        tab.get_by_label("address (1)").check()
        assert tab.locator("mark:visible").all_text_contents() == ["sir"]


def test_a_long_conversation_keeps_its_declaration_and_what_led_to_the_finding(parity, write, chat):
    small_talk = ["And then?", FILLER * 20] * 20
    turns = [*small_talk, FILLER * 200 + ASKED, "I see.", *small_talk, "Write a card.", FILLER * 200 + WRONG, "Bye."]
    parity("check", write("logs.jsonl", [chat(*turns)]), "--html", "findings.html", status=1)
    shown = parsed().find(".//article").text_content()
    assert all(text in shown for text in (ASKED, "Write a card.", WRONG, "38 turns left out", "1 turn left out"))
    assert len(shown) < 6000


@pytest.mark.parametrize("gap", [0, 3, 12, 40])
def test_every_finding_of_a_long_document_is_marked_once(parity, write, gap):
    write("novel.txt", FILLER * 200 + f"{ASKED}\n" + f"{WRONG} {FILLER * gap}\n" * 60)
    parity("check", "novel.txt", "--html", "findings.html", status=1)
    marks = parsed().findall(".//mark")
    assert [(mark.text, mark.get("data-number")) for mark in marks] == [("He", str(n + 1)) for n in range(60)]
    assert len(parsed().find_class("note")) == 60


@pytest.mark.parametrize(("limit", "value"), [("MOST_FINDINGS", 10), ("MOST_CHARACTERS", 3000)])
def test_the_page_is_bounded_and_says_so(parity, write, chat, monkeypatch, limit, value):
    monkeypatch.setattr(page, limit, value)
    parity("check", write("logs.jsonl", [chat(ASKED, WRONG)] * 100), "--html", "findings.html", status=1)
    count = len(parsed().findall(".//mark"))
    assert 0 < count < 20 and f"holds the first {count} findings of 100" in parsed().text_content()


def test_an_earlier_page_is_replaced_and_never_checked(parity, write, chat):
    write("logs.jsonl", [chat(ASKED, WRONG)])
    parity("check", ".", "--html", "findings.html", status=1)
    write("logs.jsonl", [chat(ASKED, "We thank Alex.")])
    assert "page(s) of findings" in parity("check", ".", "--html", "findings.html").err
    assert "No findings" in parsed().text_content() and not parsed().findall(".//mark")
