"""People who are known by a description, such as "my sister" or "Sam's partner"."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_OWNER = re.compile(
    r"\b(my|your|our|his|her|their|the|this|an?|(?!user)[\w-]+['’]s|(?:the )?user['’]s)\s+"
    r"((?:(?!(?:my|y?our|his|her|their|the|an?|is|was) )[\w-]+[ -]){0,2}?)\Z",
    re.IGNORECASE,
)
_USERS_OWN = ("my", "your", "our", "user's", "the user's")
_ARTICLES = ("the", "this", "a", "an")
# With one of these, a noun means someone else than it does alone.
_ANOTHER = frozenset("other another second third ex former late previous next future step half".split())


class Role(NamedTuple):
    owner: str
    modifiers: str
    noun: str
    is_qualified: bool = False  # as in "the sister of the king"

    @property
    def whose(self) -> str:
        owner = self.owner.lower()
        return "my" if owner in _USERS_OWN else "the" if owner in _ARTICLES else owner

    @property
    def details(self) -> set[str]:
        return set(re.findall(r"\w+", self.modifiers.lower()))

    def written(self, *, is_chat: bool) -> str:
        """Return it as a report shows it. In a chat, the reply's "your sister" is the user's "my sister"."""
        is_named = self.whose.endswith("'s")
        owner = self.owner if is_named else self.whose if is_chat or self.whose == "the" else self.owner.lower()
        return f"{owner} {self.modifiers}{self.noun}"

    def may_mean(self, given: "Role") -> bool:
        if self.noun != given.noun or not _ANOTHER.isdisjoint(self.details - given.details):
            return False
        is_bare = self.owner.lower() == "the" and not self.is_qualified and self.details <= given.details
        is_same_owner = self.whose != "the" and given.whose in (self.whose, "the" if self.whose == "my" else "")
        return is_bare or (is_same_owner and (not self.details or given.details <= self.details))


def role_at(text: str, start: int, noun: str) -> Role:
    """Return the description that ends in the noun at this place."""
    before = _OWNER.search(text, max(0, start - 60), start)
    owner, modifiers = (before[1].replace("’", "'"), before[2]) if before else ("the", "")
    return Role(owner, modifiers, noun, text.startswith(" of ", start + len(noun)))


def parse_role(written: str) -> Role:
    noun = re.split(r"[\s-]", written)[-1]
    return role_at(written, len(written) - len(noun), noun.lower())


def best_fitting(role: Role, given: Iterable[Role]) -> Role | None:
    """Return the given role that a description means, unless it could be either of two."""
    fitting = [one for one in given if role.may_mean(one)]
    exact = [one for one in fitting if (one.whose, one.details) == (role.whose, role.details)]
    return (exact or fitting)[0] if exact or len(fitting) == 1 else None
