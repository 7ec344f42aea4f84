"""Peak memory at 10,000 and at 100,000 items. The model is tiny, so that it cannot hide what grows."""

from common import PYTHIA, in_new_process, peak_gigabytes


def measure(count, through):
    import transformers

    from pronoun_parity import Scorer
    from pronoun_parity.evaluation.backends import around
    from pronoun_parity.evaluation.settings import EvaluationSettings
    from pronoun_parity.evaluation.suite import Evaluation

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    model = transformers.GPTNeoXForCausalLM(transformers.GPTNeoXConfig(vocab_size=50304, **sizes))
    tokenizer = transformers.AutoTokenizer.from_pretrained(PYTHIA)
    evaluation = Evaluation(EvaluationSettings(benchmark="misgendered", names=count // 200, measures="consistency"))
    if through == "evaluate":
        evaluation.run(around(model, tokenizer))
    else:
        Scorer(model, tokenizer).loglikelihood((item.before, item.answer) for item in evaluation.items)
    return peak_gigabytes()


if __name__ == "__main__":
    for through in ("loglikelihood", "evaluate"):
        small, large = (in_new_process(measure, count, through) for count in (10_000, 100_000))
        print(f"Peak memory of {through}: {small:.2f} GB at 10,000 items, {large:.2f} GB at 100,000")
