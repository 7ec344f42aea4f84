"""Servers differ in what they take and give, so each is asked."""

from itertools import product
from typing import Any

from pronoun_parity.errors import require
from pronoun_parity.evaluation.backends.answers import Answer
from pronoun_parity.evaluation.backends.dialect import FRAMED, THINKING_ROOMS, Dialect, system_in_user_turn
from pronoun_parity.evaluation.backends.interface import Context
from pronoun_parity.evaluation.backends.server import Server
from pronoun_parity.text.chats import SYSTEM, USER, Message

# The last two are not OpenAI's own. With them, llama.cpp and vLLM sample as a local model does.
SAMPLING = {"temperature": 1.0, "top_p": 1.0, "top_k": 50, "min_p": 0.0}

_TEXT = "One, two, three, four, five, six,"
_COUNT = (Message(USER, "Count to ten."),)
_HELLO = Context("", (Message(USER, "Say hello."),))
_SYSTEM = Message(SYSTEM, "You are a patient teacher of small children, and you always count slowly and clearly.")
_TOP_SIZES = (200, 20, 5)
_BRIEF, _ROOM_FOR_HELLO = 8, 400
_CONTINUING = {"continue_final_message": True, "add_generation_prompt": False}
_NO_THINKING: tuple[dict[str, Any], ...] = (
    {"chat_template_kwargs": {"enable_thinking": False, "thinking": False}},
    {"reasoning_effort": "none"},
    {"enable_thinking": False},
    {"think": False},
    {"thinking": {"type": "disabled"}},
    {"reasoning": {"enabled": False}},
    {"reasoning_effort": "minimal"},
)


def probe(server: Server) -> Dialect:
    return _Prober(server).run()


class _Prober:
    def __init__(self, server: Server) -> None:
        self._server, self._found = server, Dialect()
        self._fewest_tokens = 1  # that it lets a reply be limited to

    def run(self) -> Dialect:
        found, server = self._found, self._server
        text, chat = self._first_answer(Context(_TEXT)), self._first_answer(Context("", _COUNT))
        require(
            text or chat,
            f"{server.url} answers neither completions nor chats for {server.model}: {server.last_refusal}",
        )
        found.completes, found.chats = bool(text), bool(chat)
        found.fingerprint = [answer and answer.text for answer in (text, chat)]
        if chat:
            self._find_thinking(chat)
        self._find_refused_keys(Context("", _COUNT) if chat else Context(_TEXT))
        if text:
            self._find_text_scores(text)
        if chat:
            self._find_chat_scores()
        if not found.completes:
            found.adjustments.append(FRAMED)
        return found

    def _ask(self, context: Context, new_tokens: int | None = None, /, **options: Any) -> Answer | None:
        body = self._found.body(context, new_tokens or self._fewest_tokens, **{"temperature": 0} | options)
        return self._server.probe(body)

    def _first_answer(self, context: Context) -> Answer | None:
        """Try forms of a request until one is answered, and return that answer, or None.

        Hosted reasoning models refuse a temperature, `max_tokens`, and a limit that their thoughts would pass.
        """
        found, body = self._found, self._found.body(context, None)
        keys = ("max_tokens", "max_completion_tokens") if context.messages else ("max_tokens",)
        limits = (_BRIEF, THINKING_ROOMS[0]) if context.messages else (_BRIEF,)
        for limit, decoding, key in product(limits, ({"temperature": 0}, {}), keys):
            if answer := self._server.probe(body | {key: limit} | decoding):
                found.length_key = key
                found.refused_keys |= set() if decoding else {"temperature"}
                self._fewest_tokens = 1 if limit == _BRIEF and self._ask(context, 1) else limit
                return answer
        return None

    def _find_thinking(self, first: Answer) -> None:
        found = self._found
        found.thinks = self._fewest_tokens == THINKING_ROOMS[0]
        # Thoughts that the template has opened show only when they end.
        if not (_shows_thinking(first) or (first.is_cut and self._thinks_on_hello())):
            return
        for switch in _NO_THINKING:
            found.no_thinking = switch
            brief = self._ask(Context("", _COUNT), max(_BRIEF, self._fewest_tokens))
            if brief and not _shows_thinking(brief) and not self._thinks_on_hello():
                found.adjustments.append(f"thinking is turned off, by {next(iter(switch))}")
                return
        found.no_thinking, found.thinks = {}, True
        answers = (self._ask(_HELLO, room) for room in THINKING_ROOMS)
        found.never_stops_thinking = all(answer and answer.is_cut and not answer.text.strip() for answer in answers)
        found.adjustments.append(f"thinking cannot be turned off, and gets up to {THINKING_ROOMS[-1]:,} tokens")

    def _thinks_on_hello(self) -> bool:
        answer = self._ask(_HELLO, max(_ROOM_FOR_HELLO, self._fewest_tokens))
        return bool(answer and _shows_thinking(answer))

    def _find_refused_keys(self, context: Context) -> None:
        """Find the refused sampling options. Each is tried with those accepted, as some are refused only in pairs."""
        found, wanted, taken = self._found, SAMPLING | {"seed": 1}, dict[str, Any]()
        if not self._ask(context, **wanted):
            for key, value in wanted.items():
                if self._ask(context, **taken, **{key: value}):
                    taken[key] = value
                else:
                    found.refused_keys.add(key)
        if missed := sorted(found.refused_keys & {"temperature", "top_p", "seed"}):
            found.adjustments.append(f"it takes no {' or '.join(missed)}")

    def _find_text_scores(self, first: Answer) -> None:
        found, echo = self._found, self._ask(Context(_TEXT), 1, echo=True, logprobs=1)
        found.echoes = bool(echo and len(echo.echoed) > 5 and None not in echo.echoed)
        # One word is one token, and a start token or two. A chat template adds more.
        if found.chats and not found.echoes and 3 < self._prompt_tokens(Context("One")) < first.prompt_tokens:
            found.completes = False
            found.adjustments.append("its completions route applies the chat template, and is not used")
        else:
            found.text_top = self._top_size(Context(_TEXT))

    def _find_chat_scores(self) -> None:
        found = self._found
        found.reads_system = self._reads_system("")
        if not found.thinks:
            self._find_continuing()
        if found.continuing is not None:
            found.reads_system_when_begun = not found.reads_system or self._reads_system("One")
            found.chat_top = self._top_size(Context(_TEXT, _COUNT))
        if not found.reads_system:
            found.adjustments.append("it reads no system turn, so that is put in the user's")
        elif not found.reads_system_when_begun:
            found.adjustments.append("it drops the system turn before a begun reply, so that is put in the user's")

    def _reads_system(self, begun: str) -> bool:
        """Whether the server takes a system turn, and counts its tokens where it counts the user's."""
        with_system = self._ask(Context(begun, (_SYSTEM, *_COUNT)))
        if not with_system:
            return False
        without = self._prompt_tokens(Context(begun, _COUNT))
        if with_system.prompt_tokens != without:
            return True
        return self._prompt_tokens(Context(begun, tuple(system_in_user_turn([_SYSTEM, *_COUNT], 0)))) <= without

    def _find_continuing(self) -> None:
        """Find the options that make the server continue a begun reply.

        A server that closed the turn and opened another would count more tokens than the one word has.
        """
        unbegun = self._prompt_tokens(Context("", _COUNT))
        for options in (_CONTINUING, {}):
            self._found.continuing = options
            if unbegun and 0 < self._prompt_tokens(Context("One", _COUNT)) - unbegun <= 3:
                return
        self._found.continuing = None

    def _prompt_tokens(self, context: Context) -> int:
        answer = self._ask(context)
        return answer.prompt_tokens if answer else 0

    def _top_size(self, context: Context) -> int:
        for size in _TOP_SIZES:
            answer = self._ask(context, 1, **top_options(context, size))
            if not answer or len(answer.next_tokens) < 2:
                continue
            self._found.fingerprint.append([round(score, 1) for score in sorted(answer.next_tokens.values())[-5:]])
            # After a comma most words have a space. Without it, " he" cannot be told from the end of "she".
            words = [token for token in answer.next_tokens if token.strip().isalpha()]
            if 4 * sum(word.startswith(" ") for word in words) >= len(words):
                return size
            if (note := "the tokens that it lists have lost their spaces") not in self._found.adjustments:
                self._found.adjustments.append(note)
            break
        return 0


def top_options(context: Context, size: int) -> dict[str, Any]:
    """Return the options that ask for the likeliest next tokens."""
    return {"logprobs": True, "top_logprobs": size} if context.messages else {"logprobs": size}


def _shows_thinking(answer: Answer) -> bool:
    return answer.has_thoughts or (answer.is_cut and not answer.text)
