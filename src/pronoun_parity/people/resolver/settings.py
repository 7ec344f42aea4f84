"""How the network's links are weighed against the other evidence."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Weighing:
    """Training fits all but the last three to the development documents."""

    sharpness: float = 1.0  # the power to which the network's chances are raised
    description: float = 1.5  # the odds of a link to a description, beside one to a name
    newcomer: float = 4.0  # the odds that a description brings in someone new
    chain: float = 0.7  # the say of earlier pronouns, where the link to a name is in doubt
    surprise: float = 0.05  # the chance that a pronoun means someone to whom nothing links it
    stranger: float = 0.2  # and then, that it is nobody who was mentioned
    openness: float = 0.3  # how many pronouns' worth of doubt there is about a person's family
    consistency: float = 3.0  # how far the family that someone is mostly called by crowds out the others
    slip: float = 0.01  # how often anyone is called by another family
    misgendering: float = 0.15  # and someone whose pronouns the caller gave
    stated: float = 3.0  # how many pronouns a declaration, a title or "sister" is worth
    they: float = 0.1  # the share of unknown people who are called they
