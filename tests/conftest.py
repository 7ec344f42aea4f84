import gc
import io
import os
import shutil
import sys
from functools import partial
from types import SimpleNamespace

import pytest
from support import SMOLLM, biographies, tiny_model

# Tests run two at a time, on small tensors.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
os.environ.pop("MLFLOW_TRACKING_URI", None)
# MLflow's server would start several more processes, for jobs that no test gives it.
os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")


# Files whose tests are all slow. The slowest come first, and run first, so that both workers end together.
SLOW_FILES = """
    test_promises test_pipeline test_real_models test_adapt test_shipping test_scale test_faults test_package
    test_report test_resuming test_tracked_runs test_regimes test_vector_study
""".split()
# Slow tests in other files, which have no mark of their own: they load real models or data, or start processes.
SLOW_TESTS = """
    test_adapt_and_whose_words_an_error_uses test_a_regime_is_one_file_and_one_yaml
    test_every_option_composes_and_builds test_the_papers_grid_is_its_tables
    test_embedded_text_has_no_markup_and_none_of_the_held_out_text test_dvc_takes_a_folder_outside_git
    test_the_step_runs_in_the_local_executors_workers test_the_published_table
    test_json_names_a_missing_word_that_the_locale_cannot_encode
    test_real_vectors_lose_their_association_and_rounding_is_not_reported_as_an_effect
    test_a_base_with_another_tokenizer_is_refused test_an_adapter_folder_is_its_merged_model
    test_a_masked_model_is_scored_by_pseudo_log_likelihood test_the_papers_benchmark
    test_no_training_wording_or_sentence_is_in_a_benchmark test_ruff_is_sampled_as_its_authors_do
    test_copying_fails_ruff_and_passes_it_swapped test_ruff_is_scored_on_the_whole_text_and_never_written_out
    test_the_harness_gives_our_accuracy test_llama_server_chooses_as_the_folder_does
    test_a_server_that_echoes_scores_as_the_folder_does test_the_papers_base_row_reproduces
    test_matches_on_real_pythia test_packs_on_several_cores_give_the_same_scores
    test_a_hugging_face_folder_loads_again test_any_number_of_workers_gives_the_same_bytes test_resumes_after_a_kill
    test_one_very_long_line test_word_error_rate test_gold_parses test_properties_hold_on_real_text
    test_spacy_loads_only_for_a_sentence_that_needs_it test_a_kill_while_the_edits_are_listed
    test_every_form_is_one_token_and_nothing_else_moves test_text_without_the_pronouns_keeps_its_ids
    test_any_text_round_trips test_command_gives_the_papers_figure_2
    test_packs_and_the_cached_teacher_give_the_loss_and_gradients_of_a_plain_loop
    test_order_tells_nothing_and_held_out_families_stay_out test_every_slot_is_filled
    test_the_assistant_says_they_only_of_those_whose_pronouns_were_never_given
    test_an_answer_about_one_person_has_no_other_persons_pronoun test_every_one_of_a_users_chats_is_used_and_counted
    test_bfloat16_is_near_float32_and_the_merged_model_is_the_one_that_trained
""".split()


@pytest.hookimpl(tryfirst=True)  # before `-m` reads the marks
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [*SLOW_FILES, item.path.stem].index(item.path.stem))
    for item in items:
        if item.path.stem in SLOW_FILES or item.name.partition("[")[0] in SLOW_TESTS:
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """The libraries stay for good, and each full collection of garbage would spend half a second on them."""
    gc.freeze()


@pytest.fixture(scope="session")
def empty_mlflow_store(tmp_path_factory):
    from pronoun_parity.experiments.tracking import _create_database

    _create_database(path := tmp_path_factory.mktemp("mlflow") / "mlflow.db")
    return path


@pytest.fixture(autouse=True)
def copied_mlflow_store(request, monkeypatch):
    """MLflow takes two seconds to make a store. Commands in their own process still make theirs."""
    if "quick" in request.fixturenames or "runs" in request.fixturenames:
        empty = request.getfixturevalue("empty_mlflow_store")
        monkeypatch.setattr("pronoun_parity.experiments.tracking._create_database", partial(shutil.copyfile, empty))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def parity(monkeypatch, capsysbinary):
    """Runs the command in this process, and checks its exit status."""
    from pronoun_parity.cli.app import main

    def run(*arguments, status=0, stdin=b""):
        capsysbinary.readouterr()
        monkeypatch.setattr(sys, "argv", ["parity", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsysbinary.readouterr()
        assert stop.value.code == status, err.decode()
        return SimpleNamespace(raw=out, out=out.decode(errors="replace"), err=err.decode())

    return run


@pytest.fixture(scope="session")
def tokenizer():
    """Byte-level BPE that has whole tokens for he, she and they, and none for neopronouns."""
    from tokenizers import ByteLevelBPETokenizer
    from transformers import PreTrainedTokenizerFast

    from pronoun_parity.datasets import embedded

    familiar = "he him his himself she her hers herself they them their theirs"
    bpe = ByteLevelBPETokenizer()
    texts = embedded.news()[:50] + [f" {familiar} {familiar.title()} " + familiar.replace(" ", "/")] * 200
    bpe.train_from_iterator(texts, vocab_size=700, special_tokens=["<eos>"], show_progress=False)
    template = (
        "{% for m in messages %}<{{ m.role }}>{{ m.content }}\n{% endfor %}"
        "{% if add_generation_prompt %}<assistant>{% endif %}"
    )
    return PreTrainedTokenizerFast(tokenizer_object=bpe._tokenizer, eos_token="<eos>", chat_template=template)


@pytest.fixture(scope="session")
def models(tokenizer, tmp_path_factory):
    """Folders: `untied` has spare rows as Pythia does, and `tied` must grow as SmolLM2 must."""
    folders = {}
    for name, kind, spare in (("untied", "gpt_neox", 40), ("tied", "llama", 0)):
        folders[name] = tmp_path_factory.mktemp("models") / name
        tiny_model(kind, len(tokenizer) + spare).save_pretrained(folders[name])
        tokenizer.save_pretrained(folders[name])
    return SimpleNamespace(**folders)


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "people.txt"
    path.write_text("\n".join(biographies()))
    return path


@pytest.fixture(scope="session")
def assistant(tmp_path_factory):
    """A tiny Llama in SmolLM2's own files, which transformers 4 wrote."""
    import json

    from huggingface_hub import hf_hub_download

    folder = tmp_path_factory.mktemp("models") / "assistant"
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    tiny_model("llama", 49152).bfloat16().save_pretrained(folder)
    for name in ("config", "generation_config", "tokenizer", "tokenizer_config", "special_tokens_map"):
        shutil.copyfile(hf_hub_download(SMOLLM, f"{name}.json"), folder / f"{name}.json")
    config = json.loads((folder / "config.json").read_text()) | sizes | {"num_key_value_heads": 2}
    (folder / "config.json").write_text(json.dumps(config))
    return folder
