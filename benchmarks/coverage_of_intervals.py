"""How often our 95% intervals hold the truth, in simulated studies where it is known.

python benchmarks/coverage_of_intervals.py [--studies 2000]

An item is right with the chance expit(method + template + the template's effect on this method + seed). The last three
are normal, and the truth is the mean over all templates and seeds.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from pronoun_parity.reporting.table import Table
from pronoun_parity.stats import difference_of_shares, ratio_interval, share_across_seeds


class World(NamedTuple):
    """Effects and deviations are in logits. Pairs are for the two methods."""

    templates: int = 65
    names: int = 10
    seeds: int = 1
    methods: tuple[float, float] = (0.0, -1.0)
    template_deviation: float = 2.5
    interaction: float = 1.0
    seed_deviations: tuple[float, float] = (0.0, 0.0)

    def truth(self, method):
        spread = np.linalg.norm([self.template_deviation, self.interaction, self.seed_deviations[method]])
        return expit(self.methods[method] + spread * norm.ppf((np.arange(20_000) + 0.5) / 20_000)).mean()

    def draw(self, rng):
        """For each method, the right items by seed and template."""
        templates = rng.normal(0, self.template_deviation, self.templates)
        for effect, deviation in zip(self.methods, self.seed_deviations, strict=True):
            logits = effect + templates + rng.normal(0, self.interaction, self.templates)
            yield rng.binomial(self.names, expit(logits + rng.normal(0, deviation, (self.seeds, 1))))


WORLDS = {
    "65 templates, 10 names": World(),
    "The same, and the methods are equal": World(methods=(0, 0)),
    "480 names": World(names=480),
    "60 templates, 1 name": World(templates=60, names=1),
    "15 templates, 4 names": World(templates=15, names=4),
    "Scores near 0": World(methods=(-5, -8)),
    "Near 0, and a template is all right or all wrong": World(methods=(-20, -30), template_deviation=12),
    "Templates hardly differ": World(template_deviation=0.2, interaction=0.1),
    "2 seeds that do not matter": World(seeds=2),
    "2 seeds": World(seeds=2, seed_deviations=(0.6, 0.6)),
    "3 seeds": World(seeds=3, seed_deviations=(0.6, 0.6)),
    "5 seeds": World(seeds=5, seed_deviations=(0.6, 0.6)),
    "2 seeds, which move one method much and the other not": World(seeds=2, seed_deviations=(1.5, 0)),
    "1 seed, where seeds matter": World(seed_deviations=(0.6, 0.6)),
}


def coverage(world, studies, seed=0):
    """For the first method's score and for the difference: how often the truth is inside, and the median half-width."""
    rng, counts, found = np.random.default_rng(seed), np.full(world.templates, world.names), []
    for _ in range(studies):
        first, second = world.draw(rng)
        estimates = share_across_seeds(first, counts), difference_of_shares(first, second, counts)
        found.append([(one["low"], one["high"]) for one in estimates])
    low, high = np.array(found).T
    truths = np.array([[world.truth(0)], [world.truth(0) - world.truth(1)]])
    return ((low <= truths) & (truths <= high)).mean(axis=1), np.median(high - low, axis=1) / 2


def ratio_coverage(groups, shape, studies):
    """Of a mean for a token, as perplexity and divergence are. Each group's is drawn from a gamma with the mean 1."""
    rng, inside = np.random.default_rng(0), 0
    for _ in range(studies):
        counts = rng.integers(20, 256, groups)
        low, high = ratio_interval(counts * rng.gamma(shape, 1 / shape, groups), counts)
        inside += low <= 1 <= high
    return inside / studies


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000)
    studies, body = parser.parse_args().studies, []
    for name, world in WORLDS.items():
        cells = (f"{share:.1%} (±{reach:.3f})" for share, reach in zip(*coverage(world, studies), strict=True))
        body.append([name, *cells])
    print(Table("", ["Simulated", "A score", "A difference"], body).markdown())
    for name, groups, shape in (("32 windows, nearly normal", 32, 100), ("24 replies, skewed", 24, 2)):
        print(f"A mean for a token, {name}: {ratio_coverage(groups, shape, studies):.1%}")


if __name__ == "__main__":
    main()
