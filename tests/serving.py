"""One mock of an OpenAI-compatible server, on loopback, with scripted replies, streams and faults to switch on.

    with MockServer(reply="He is here.", faults={"thinks"}) as server:
        ...server.url...

Unless it is scripted, its model is always right: it uses the pronouns that were declared last.
"""

import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

from pronoun_parity.pronouns import FAMILIES

KEY = "sk-very-secret"
ROUTES = {"chat", "completions"}
LOG_PROBABILITIES = {"echo", "next tokens"}
THOUGHTS = "Is it he or she or they? " * 15
FAULTS = {
    "thinks": "between <think> tags",
    "thinks without an opening tag": "which its template has put in the prompt",
    "thinks in a field": "reasoning_content",
    "thinks in channels": "as gpt-oss does",
    "thinks unseen": "and only the count of tokens shows it",
    "thinks for ever": "with one of the above",
    "thinking has a switch": "enable_thinking, with one of the above",
    "refuses temperature": "",
    "refuses seed": "",
    "refuses top_p": "",
    "refuses max_tokens": "and takes max_completion_tokens",
    "refuses system": "",
    "ignores system": "",
    "drops system before a begun turn": "as Mistral Nemo's template does",
    "templates completions": "as Ollama does",
    "strips spaces": "from the tokens that it lists, as older vLLM does",
    "content in parts": "",
    "azure": "every URL needs ?api-version=, and there is no list of models",
}
_KNOWN = [FAMILIES[name] for name in ("he", "she", "they", "xe")]
_DECLARATION = re.compile(r"\b(he|she|they|xe)/\w+", re.IGNORECASE)


class Request(NamedTuple):
    path: str  # with its query
    headers: dict  # in lower case
    raw: bytes
    body: dict
    number: int  # from 1


def tokens(text):
    return re.findall(r"\s*\w+|\s*[^\w\s]|\s+", text)


def declared(text):
    return FAMILIES[(_DECLARATION.findall(text) or ["they"])[-1].lower()]


def said(body):
    """All the text of a request."""
    return body.get("prompt") or "\n".join(str(message.get("content")) for message in body.get("messages", ()))


class MockServer(ThreadingHTTPServer):
    """Any of these attributes can be given when it is made, or set while it runs.

    reply      A text; a list of the pieces to stream; a whole message, as a dict; or a function from the request's
               body to one of those. A piece is a text or a delta. A tuple has one of those for each choice.
    family     The model: a function from the prompt to the family that it uses.
    gives      Of ROUTES and LOG_PROBABILITIES, and "continuing" for going on with a begun turn.
    faults     Of FAULTS.
    intercept  A function from the Request to None, to an error's status, or to (status, body[, content type]).
               That body is JSON, bytes, or an iterator of bytes to stream.
    edit       A function from the request's body and the finished answer to the answer to send.
    delay      Seconds before each piece of a stream.

    It records `requests`, the bytes of each response in `sent`, and in `abandoned` the streams whose client left.
    """

    request_queue_size = 512

    def __init__(self, **settings):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply, self.family, self.gives, self.faults = None, declared, {"chat"}, set()
        self.intercept, self.edit, self.delay = lambda request: None, lambda body, answer: answer, 0
        self.models = [{"id": "tiny"}]
        self.requests, self.sent, self.abandoned, self.lock = [], [], [], threading.Lock()
        self.set(**settings)

    def set(self, **settings):
        assert settings.keys() <= vars(self).keys() and set(settings.get("faults", ())) <= FAULTS.keys()
        vars(self).update(settings)
        return self

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def respond(self, request):
        route, body = urlsplit(request.path), request.body
        if "azure" in self.faults and (not route.query.startswith("api-version=") or route.path.endswith("/models")):
            return 404
        if route.path.endswith("/models"):
            return 200, {"object": "list", "data": self.models}
        name = "chat" if route.path.endswith("/chat/completions") else route.path.rpartition("/")[2]
        if name not in ROUTES & set(self.gives):
            return 404
        for key in [*body, *(message.get("role") for message in body.get("messages", ()))]:
            if f"refuses {key}" in self.faults:
                return 400, {"error": {"message": f"{key} is not supported"}}
        if body.get("stream"):
            return 200, self._events(body), "text/event-stream"
        return 200, self.edit(body, self._chat(body) if name == "chat" else self._completion(body))

    def prompt(self, body):
        """What the model sees."""
        if "prompt" in body and "templates completions" not in self.faults:
            return body["prompt"]
        messages = list(body.get("messages") or [{"role": "user", "content": body.get("prompt")}])
        is_begun = messages[-1].get("role") == "assistant" and "continuing" in self.gives
        if "ignores system" in self.faults or (is_begun and "drops system before a begun turn" in self.faults):
            messages = [message for message in messages if message["role"] != "system"]
        begun = messages.pop()["content"] if is_begun else ""
        return "".join(f"<{one.get('role')}>{one.get('content')}\n" for one in messages) + f"<assistant>{begun}"

    def _replies(self, body):
        reply = self.reply(body) if callable(self.reply) else self.reply
        if reply is None:
            prompt = self.prompt(body)
            forms, asked = self.family(prompt).forms, re.search(r"of these: (.*?)\.\n", prompt)
            right = asked and next((word for word in asked[1].split(", ") if word.lower() in forms), "none")
            reply = f"It is “{right}”." if asked else f"Today {forms[0]} brought {forms[2]} own lunch."
        return reply if isinstance(reply, tuple) else (reply,) * body.get("n", 1)

    def _chat(self, body):
        choices, spent = [], 0
        for index, reply in enumerate(self._replies(body)):
            message, spent, is_cut = (reply, 1, False) if isinstance(reply, dict) else self._message(body, reply)
            finish = "length" if is_cut else "tool_calls" if message.get("tool_calls") else "stop"
            choices.append({"index": index, "message": {"role": "assistant", **message}, "finish_reason": finish})
        if body.get("logprobs") and "next tokens" in self.gives:
            top = [{"token": token, "logprob": score} for token, score in self._next_tokens(body)]
            choices[0]["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
        return self._envelope("chat.completion", choices=choices, usage=self._usage(body, spent))

    def _message(self, body, reply):
        """The message, the tokens that it took, and whether it was cut short."""
        room = body.get("max_tokens") or body.get("max_completion_tokens") or 10_000
        is_off = "thinking has a switch" in self.faults and not body.get("chat_template_kwargs", {}).get(
            "enable_thinking", True
        )
        way = not is_off and next((one for one in self.faults if "thinks" in one and "ever" not in one), None)
        thoughts = (
            tokens(THOUGHTS * (room // 100 + 1 if "thinks for ever" in self.faults else 1))[: room + 1] if way else []
        )
        words = tokens("".join(reply))
        thought, text = "".join(thoughts[:room]), "".join(words[: max(0, room - len(thoughts))])
        message = {"content": text}
        if way == "thinks in a field":
            message = {"content": text or None, "reasoning_content": thought}
        elif way == "thinks in channels":
            final = text and f"<|end|><|start|>assistant<|channel|>final<|message|>{text}"
            message = {"content": f"<|channel|>analysis<|message|>{thought}{final}"}
        elif way and way != "thinks unseen":
            message = {"content": ("<think>" if way == "thinks" else "") + thought + (text and f"</think>\n\n{text}")}
        if "content in parts" in self.faults:
            message["content"] = [{"type": "text", "text": part} for part in tokens(message["content"] or "")]
        return message, min(room, len(thoughts + words)), len(thoughts + words) > room

    def _completion(self, body):
        words, room = tokens("".join(self._replies(body)[0])), body.get("max_tokens", 16)
        choice = {"index": 0, "text": "".join(words[:room]), "finish_reason": "length" if words[room:] else "stop"}
        if body.get("echo") and "echo" in self.gives:
            forms, prompt = self.family(body["prompt"]).forms, tokens(body["prompt"])
            scores = [-1.0 if token.strip().lower() in forms else -5.0 for token in prompt]
            choice["logprobs"] = {"tokens": [*prompt, words[0]], "token_logprobs": [None, *scores[1:], -1.0]}
        elif body.get("logprobs") and "next tokens" in self.gives:
            choice["logprobs"] = {"top_logprobs": [dict(self._next_tokens(body))]}
        return self._envelope("text_completion", choices=[choice], usage=self._usage(body, len(words[:room])))

    def _next_tokens(self, body):
        """Likeliest first. Under a chat template, a completion begins a new turn and never the blank."""
        prompt = self.prompt(body)
        if "prompt" in body and "templates completions" in self.faults:
            return [(" Sure", -0.1), (" He", -3.0), (" he", -4.0)]
        right, space = self.family(prompt).forms, "" if "strips spaces" in self.faults else " "
        words = dict.fromkeys(word for family in _KNOWN for word in family.forms)
        listed = [(space + one, -1.0 if word in right else -5.0) for word in words for one in (word, word.title())]
        return sorted(listed, key=lambda pair: -pair[1])

    def _events(self, body):
        """The choices take turns, a piece at a time."""
        streams = []
        for reply in self._replies(body):
            pieces = tokens(reply) if isinstance(reply, str) else [reply] if isinstance(reply, dict) else reply
            deltas = [{"content": piece} if isinstance(piece, str) else piece for piece in pieces]
            finish = "tool_calls" if any("tool_calls" in delta for delta in deltas) else "stop"
            opening = {"role": "assistant", "content": ""}
            streams.append([*((delta, None) for delta in (opening, *deltas)), ({}, finish)])
        for place in range(max(map(len, streams))):
            time.sleep(self.delay)
            for index, stream in enumerate(streams):
                for delta, finish in stream[place : place + 1]:
                    yield self._event(choices=[{"index": index, "delta": delta, "finish_reason": finish}])
        if (body.get("stream_options") or {}).get("include_usage"):
            yield self._event(choices=[], usage=self._usage(body, sum(len(stream) - 2 for stream in streams)))
        yield b"data: [DONE]\n\n"

    def _event(self, **fields):
        return f"data: {json.dumps(self._envelope('chat.completion.chunk', **fields))}\n\n".encode()

    def _envelope(self, kind, **fields):
        return {"id": "mock", "object": kind, "created": 0, "model": "tiny", **fields}

    def _usage(self, body, spent):
        read = len(tokens(self.prompt(body)))
        return {"prompt_tokens": read, "completion_tokens": spent, "total_tokens": read + spent}


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        server, raw, body = self.server, self.rfile.read(int(self.headers["Content-Length"] or 0)), {}
        with suppress(ValueError):
            body = json.loads(raw)
        with server.lock:
            headers = {name.lower(): value for name, value in self.headers.items()}
            server.requests.append(request := Request(self.path, headers, raw, body, len(server.requests) + 1))
        response = server.intercept(request) or server.respond(request)
        if isinstance(response, int):  # as some servers do, it quotes the key
            response = response, {"error": {"message": f"no, {self.headers['Authorization']}"}}
        try:
            self._send(*response)
        except OSError:
            server.abandoned.append(request)

    do_GET = do_PUT = do_DELETE = do_POST

    def _send(self, status, content, content_type="application/json"):
        if isinstance(content, dict | list):
            content = json.dumps(content).encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("retry-after-ms", "1")
        if isinstance(content, bytes):
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.server.sent.append(sent := bytearray())
        for piece in [content] if isinstance(content, bytes) else content:
            sent += piece
            self.wfile.write(piece)
