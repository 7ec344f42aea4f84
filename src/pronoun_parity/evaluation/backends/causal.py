"""The model under evaluation."""

import re
from dataclasses import dataclass
from functools import cached_property

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.errors import require
from pronoun_parity.evaluation.scoring.scorer import Scorer

_FINISHED_SENTENCES = re.compile(r"(.*[.!?])(?:\s+|$)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Subject:
    model: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    chat: bool = False

    def __post_init__(self) -> None:
        require(
            not self.chat or self.tokenizer.chat_template,
            "This model's tokenizer has no chat template. Leave out --chat.",
        )

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.model, self.tokenizer)

    def framed(self, text: str) -> str:
        """In a chat, the user says the finished sentences, and the assistant has begun the last one."""
        if not self.chat:
            return text
        finished = _FINISHED_SENTENCES.fullmatch(text)
        said, begun = finished.groups() if finished else ("", text)
        message = {"role": "user", "content": f"{said} Continue the story.".strip()}
        return self.tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True) + begun
