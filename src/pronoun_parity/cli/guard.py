from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pronoun_parity.guard.settings import DEFAULT_MODE, MAX_BODY, MAX_HISTORY, TIMEOUT, parse_modes
from pronoun_parity.progress import note


def guard(
    url: Annotated[str, Argument(metavar="URL", help="The server, usually ending in /v1.")],
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    mode: Annotated[
        list[str] | None,
        Option(
            metavar="LIST",
            help="Any of remind (add a line to the request), repair (mend the reply), retry (ask once more if a "
            "finding is left), block (answer with an error then) and report (print findings as JSON Lines). "
            f"[default: {DEFAULT_MODE}]",
        ),
    ] = None,
    person: Annotated[
        list[str] | None, Option(metavar="NAME=PRONOUNS", help="Someone whose pronouns are known. Repeat for more.")
    ] = None,
    people: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A people file; repeatable. [default: parity.toml or pyproject.toml, if found]"),
    ] = None,
    min_confidence: Annotated[float, Option(help="Act only on findings this sure, from 0 to 1.")] = 0.5,
    log_text: Annotated[bool, Option("--log-text", help="Put the person and the word in each report.")] = False,
    timeout: Annotated[float, Option(help="Seconds to wait for a check before the reply goes on unchanged.")] = TIMEOUT,
    max_body: Annotated[float, Option(help="Refuse a request of more megabytes.")] = MAX_BODY,
    max_history: Annotated[
        int, Option(min=1, help="Read this many characters of a conversation, and every declaration.")
    ] = MAX_HISTORY,
    encoder: Annotated[str | None, Option(metavar="DIR", help="A folder with the resolver's encoder.")] = None,
) -> None:
    """Stop a served model from misgendering: a proxy for OpenAI's and Anthropic's clients.

    \b
    Examples:
      parity guard http://localhost:8080/v1 --port 8000
      parity guard http://localhost:8080/v1 --mode remind,repair,report --people staff.toml
    """
    from pronoun_parity.checking.checker import Checker
    from pronoun_parity.errors import require
    from pronoun_parity.guard.inspector import Inspector
    from pronoun_parity.guard.policy import Policy
    from pronoun_parity.guard.proxy import application
    from pronoun_parity.guard.serving import LOOPBACK, listen, server
    from pronoun_parity.guard.settings import Mode
    from pronoun_parity.guard.upstream import Upstream
    from pronoun_parity.people.files import find_people_file, gather_people
    from pronoun_parity.text.grammar.spacy_model import claim_process

    modes, upstream = parse_modes(mode or DEFAULT_MODE), Upstream(url)
    require(max_body > 0, "`max_body` must be above 0.")
    require(Mode.REPORT in modes or not log_text, "Only the mode report logs, so `log_text` needs it in `mode`.")
    people = people or list(filter(None, [find_people_file(Path.cwd())]))
    known = gather_people(people, person or ())
    inspector = Inspector(
        Checker(known, min_confidence=min_confidence, encoder=encoder), timeout=timeout, max_history=max_history
    )
    policy = Policy(inspector, modes, lambda line: print(line, flush=True), log_text)

    with listen(host, port, upstream) as listener:
        if people:
            note(f"People are from {', '.join(map(str, people))}.")
        if host not in LOOPBACK:
            note(f"Whoever can reach {host} can reach {upstream.url} through the guard, which asks for no key.")
        claim_process()
        inspector.checker.load()
        inspector.probe().result()
        address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        note(f"Ready on http://{address}/v1, to {' and '.join(sorted(modes))} for {upstream.url}")
        server(application(policy, upstream, max_body)).run([listener])
