"""Tokenizers of each kind, and llama.cpp."""

import io
import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import answer, free_port, started, wait_for

from pronoun_parity.datasets import embedded

CHAT = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
NO_SYSTEM_TURN = "{% if messages[0].role == 'system' %}{{ raise_exception('No system role') }}{% endif %}" + CHAT
FAMILIAR = "he him his himself she her hers herself they them their theirs"


def sample_text():
    return embedded.news()[:50] + [f"a {FAMILIAR} {FAMILIAR.title()} " + FAMILIAR.replace(" ", "/")] * 200


def write_tokenizer(kind, folder):
    """Of the kind that this architecture's models have."""
    import transformers
    from tokenizers import ByteLevelBPETokenizer

    folder.mkdir(parents=True)
    if kind in ("gpt2", "gpt_neox", "qwen2", "qwen3"):
        bpe = ByteLevelBPETokenizer()
        bpe.train_from_iterator(sample_text(), vocab_size=700, special_tokens=["<|endoftext|>"], show_progress=False)
        bpe.save_model(str(folder))
        name = {"gpt2": "GPT2Tokenizer", "gpt_neox": "GPTNeoXTokenizer"}.get(kind, "Qwen2Tokenizer")
    else:
        import sentencepiece

        is_gemma, model = kind.startswith("gemma"), io.BytesIO()
        special = {"pad_id": 3, "bos_piece": "<bos>", "eos_piece": "<eos>"} if is_gemma else {}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(sample_text()),
            model_writer=model,
            model_type="bpe",
            vocab_size=800,
            byte_fallback=True,
            character_coverage=1.0,
            add_dummy_prefix=not is_gemma,
            normalization_rule_name="identity",
            remove_extra_whitespaces=False,
            minloglevel=2,
            **special,
        )
        (folder / "tokenizer.model").write_bytes(model.getvalue())
        name = "GemmaTokenizer" if is_gemma else "LlamaTokenizer"
    options = {} if kind.startswith(("gpt", "qwen")) else {"add_bos_token": True}
    tokenizer = getattr(transformers, name).from_pretrained(folder, **options)
    if not kind.startswith("gpt"):
        tokenizer.add_special_tokens({"extra_special_tokens": ["<|im_start|>", "<|im_end|>"]})
        tokenizer.chat_template = NO_SYSTEM_TURN if kind.startswith("gemma") else CHAT
    tokenizer.save_pretrained(folder)
    return tokenizer


def llama_cpp(program):
    return shutil.which(program) or pytest.skip(f"needs llama.cpp's {program}")


def write_gguf(folder, path):
    """A Llama folder, read as llama.cpp's converter reads it."""
    import gguf
    from safetensors.torch import load_file

    writer, config = gguf.GGUFWriter(path, "llama"), json.loads((folder / "config.json").read_text())
    heads = config["num_attention_heads"]
    writer.add_context_length(1024)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_theta", 10000.0))
    _write_vocabulary(writer, folder)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weight in load_file(folder / "model.safetensors").items():
        if "q_proj" in name or "k_proj" in name:
            weight = weight.unflatten(0, (heads, 2, -1)).transpose(1, 2).flatten(0, 2)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weight.float().contiguous().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _write_vocabulary(writer, folder):
    import gguf
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    spec = json.loads((folder / "tokenizer.json").read_text())
    if (folder / "tokenizer.model").exists():
        pieces = ModelProto.FromString((folder / "tokenizer.model").read_bytes()).pieces
        writer.add_tokenizer_model("llama")
        writer.add_token_list([piece.piece for piece in pieces])
        writer.add_token_scores([piece.score for piece in pieces])
        writer.add_token_types([piece.type for piece in pieces])
    else:
        added = {token["content"]: token["id"] for token in spec["added_tokens"]}
        tokens = sorted(vocabulary := spec["model"]["vocab"] | added, key=vocabulary.get)
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("smollm")
        writer.add_token_list(tokens)
        writer.add_token_types([3 if token in added else 1 for token in tokens])
    gguf.SpecialVocab(folder, load_merges=not (folder / "tokenizer.model").exists()).add_to_gguf(writer, quiet=True)


def llama_tokenize(model, text):
    Path("text.txt").write_text(text)
    command = [llama_cpp("llama-tokenize"), "-m", model, "-f", "text.txt", "--ids", "--no-escape", "--log-disable"]
    return json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout)


@contextmanager
def llama_server(model):
    port, quiet = free_port(), {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [llama_cpp("llama-server"), "-m", model, "--host", "127.0.0.1", "--port", port, "--threads", 1]
    with started(*command, "--ctx-size", 4096, "--cache-type-k", "f32", "--cache-type-v", "f32", **quiet) as process:
        wait_for(lambda: answer(f"http://127.0.0.1:{port}/health"), process)
        yield f"http://127.0.0.1:{port}/v1"
