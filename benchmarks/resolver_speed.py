"""`rewrite --person` on whole biographies, beside one plain float32 pass of the same encoder over the same text."""

import argparse
import gzip
import json

from common import hardware, in_new_process, peak_gigabytes, timed

from pronoun_parity.datasets.downloads import source


def ours(biographies):
    from pronoun_parity import Rewriter
    from pronoun_parity.text.grammar.spacy_model import without_torch

    def rewrite(title, text):
        return Rewriter("xe", person=title.partition(" (")[0]).rewrite(text)

    with without_torch():  # as the command runs
        rewrite("Ana", "Ana gave her paint to her son, and made her bed.")  # loading is not timed on either side
        seconds, _ = timed(lambda: [rewrite(one["title"], one["text"]) for one in biographies])
    return seconds, peak_gigabytes()


def plain(biographies):
    import torch

    from pronoun_parity.people.resolver.network import load_encoder
    from pronoun_parity.people.resolver.shape import find_encoder, load_tokenizer

    model, tokenizer = load_encoder(find_encoder()).eval(), load_tokenizer(find_encoder())

    @torch.inference_mode()
    def read(text):
        for window in torch.tensor(tokenizer.encode(text).ids).split(512):
            model(window[None])

    read("Warm up. " * 100)
    seconds, _ = timed(lambda: [read(one["text"]) for one in biographies])
    return seconds, peak_gigabytes()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--biographies", type=int, default=10)
    count = parser.parse_args().biographies
    with gzip.open(source("biographies").fetch() / "featured.jsonl.gz", "rt", encoding="utf-8") as lines:
        biographies = list(map(json.loads, lines))[::20][:count]  # none that the resolver trained on
    print(f"{hardware()}; {count} biographies, {sum(len(one['text'].split()) for one in biographies):,} words")
    (seconds, memory), (plain_seconds, plain_memory) = (in_new_process(work, biographies) for work in (ours, plain))
    print(f"ours {seconds:.1f} s, {memory:.2f} GB; plain {plain_seconds:.1f} s, {plain_memory:.2f} GB")
    print(f"{plain_seconds / seconds:.1f}x")


if __name__ == "__main__":
    main()
