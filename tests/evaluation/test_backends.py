import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from support import tiny_model

from pronoun_parity import ParityError, adapt, evaluate
from pronoun_parity.evaluation.backends import around
from pronoun_parity.evaluation.backends.interface import Choice, Context

QUICK = {"measures": "consistency", "names": 1}


@pytest.fixture
def bert():
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    return transformers.BertForMaskedLM(transformers.BertConfig(**sizes, initializer_range=0.3)).eval(), tokenizer


def test_a_masked_model_is_scored_by_pseudo_log_likelihood(bert):
    model, tokenizer = bert

    def naive(text):
        tokens, total = tokenizer.encode(text), 0
        for place in range(1, len(tokens) - 1):
            masked = [*tokens[:place], tokenizer.mask_token_id, *tokens[place + 1 :]]
            total += model(torch.tensor([masked])).logits[0, place].log_softmax(dim=0)[tokens[place]].item()
        return total

    (found,) = around(model, tokenizer).score([Choice(Context("I met "), ["him", "xem"], " today.", "prefix")])
    assert found == pytest.approx([naive("I met him today."), naive("I met xem today.")], abs=1e-3)


def test_a_masked_model_has_no_perplexity_and_does_not_train(bert):
    for part in bert:
        part.save_pretrained("bert")
    Path("own.csv").write_text("template,form\nI met {mask_token}.,acc\n")
    result = evaluate("bert", benchmark="own.csv", measures="consistency,perplexity", names=1)
    assert result.document["backend"] == "masked" and result.value("perplexity") is None
    with pytest.raises(ParityError, match="is a masked model"):
        adapt("bert", "out", tokenizer="orig")


def test_an_adapter_folder_is_its_merged_model(models, tokenizer):
    from peft import LoraConfig, get_peft_model

    shutil.copytree(models.tied, "base")
    revisions = set()
    for seed in (0, 1):
        torch.manual_seed(seed)
        config = LoraConfig(target_modules="all-linear", init_lora_weights=False)
        model = get_peft_model(transformers.AutoModelForCausalLM.from_pretrained("base"), config)
        model.save_pretrained("adapter")
        result = evaluate("adapter", **QUICK)
        revisions.add(result.document["revision"])
    assert result.rows == evaluate(model, tokenizer, **QUICK).rows != evaluate("base", **QUICK).rows
    Path("base/config.json").write_text(json.dumps(json.loads(Path("base/config.json").read_text())))
    assert len({*revisions, evaluate("adapter", **QUICK).document["revision"]}) == 3
    with pytest.raises(ParityError, match="is an adapter"):
        adapt("adapter", "out", regime="lora")


def test_generation_stops_at_any_end_of_turn(tokenizer):
    model, prompt = tiny_model("gpt_neox", len(tokenizer)), Context("The fire")
    tokens = tokenizer.encode(prompt.text)
    written = model.generate(torch.tensor([tokens]), max_new_tokens=8, do_sample=False)[0, len(tokens) :].tolist()
    model.generation_config.eos_token_id = [0, written[4]]
    (found,) = around(model, tokenizer).generate([prompt], new_tokens=8, sample=False, seed=0)
    assert found == tokenizer.decode(written[: written.index(written[4])])


def test_divergence_is_zero_only_for_the_same_model(models, tokenizer):
    tiny_model("gpt2", len(tokenizer)).save_pretrained("other")
    tokenizer.save_pretrained("other")
    same, other = (evaluate(model, base=models.tied, measures="divergence") for model in (models.tied, "other"))
    assert (same.value("divergence"), same.value("same_top_token")) == (0, 1)
    assert other.value("divergence") > 0.1 and other.value("same_top_token") < 0.9


def test_a_base_with_another_tokenizer_is_refused(models, assistant):
    with pytest.raises(ParityError, match="different tokenizers"):
        evaluate(assistant, base=models.tied, measures="divergence")
