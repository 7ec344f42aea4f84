"""How well the base model does for each family where two people are present, which `rows` must keep."""

import random
from itertools import cycle, pairwise, permutations
from statistics import mean

from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.backends.interface import Choice, Context
from pronoun_parity.pronouns import Case, Family
from pronoun_parity.text.slots import Person, about_other, fill
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.wordings import naming_sentences, wordings


def base_standing(context: TrainingContext) -> dict[Family, float]:
    """Return how often the base model is right about someone of each family, when another person has other pronouns.

    Two families can be close, and a model leans on names. So every family and seed gets the same texts: one about
    each name, with the two people in both orders.
    """
    rng, leads, names, standing = random.Random(0), naming_sentences(), wordings()["names"], {}
    asked = [(case, one) for case in Case for one in wordings()["sentences"][case] if one.startswith("{name}")]
    texts = [
        (case, sentence.partition(f"{{{case}}}")[0], rng.sample(leads, 2), pair)
        for pair, (case, sentence) in zip(pairwise([*names, names[0]]), cycle(asked))
    ]
    with context.without_new_tokens():
        model = CausalModel(context.model, context.base_tokenizer)
        for family in context.pool:
            others, choices = [one for one in context.pool if one != family], []
            for (case, opening, (own, second), pair), other in zip(texts, cycle(others)):
                words = list(dict.fromkeys(one[case] for one in (family, *others)))
                for order in permutations([own, about_other(second)]):
                    text = fill(" ".join([*order, opening]), *map(Person, pair, [family, other]))
                    choices.append(Choice(Context(text), words, "", "prefix"))
            standing[family] = mean(scores[0] == max(scores) for scores in model.score(choices))
    return standing
