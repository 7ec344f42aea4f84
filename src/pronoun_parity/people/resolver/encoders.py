"""Runs an adapted encoder on a row of tokens: in 8 bits on a CPU, or by PyTorch on a GPU."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from pronoun_parity.machine import nvidia_driver
from pronoun_parity.people.resolver.tokens import Tokens
from pronoun_parity.people.resolver.weights import Weights
from pronoun_parity.progress import note
from pronoun_parity.storage import atomic_folder, build_once, cache_folder, file_hash, write_manifest

# From tokens to a row of states for each.
Encode = Callable[[Tokens], np.ndarray]

_FIRST_POSITION = 2  # RoBERTa's start after its padding's
_GRAPH = "encoder.onnx"


def best_encoder(encoder: Path, weights: Weights) -> Encode:
    if nvidia_driver() and find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            return torch_encoder(encoder, weights, "cuda")
    return onnx_encoder(encoder, weights)


def onnx_encoder(encoder: Path, weights: Weights) -> Encode:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a window is too small to share, so each core takes its own
    options.enable_mem_pattern = False  # it would keep a plan for every length of window
    # Without VNNI, an x86 CPU overflows on signed weights. This makes them unsigned there.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(_graph_file(encoder, weights), options, ["CPUExecutionProvider"])
    (words, places), cues = _embeddings(encoder), weights.tensors["cues.weight"]

    def encode(tokens: Tokens) -> np.ndarray:
        embeddings = (words[tokens.ids] + words[tokens.partners]) / 2 + places[: len(tokens.ids)]
        return session.run(None, {"embeddings": embeddings[None], "cues": cues[tokens.cues][None]})[0][0]

    return encode


@cache
def _embeddings(encoder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Return those of the words and of the places, which both networks share."""
    from safetensors import safe_open

    with safe_open(encoder / "model.safetensors", "np") as stored:
        words, positions, types = (
            stored.get_tensor(f"roberta.embeddings.{name}_embeddings.weight")
            for name in ("word", "position", "token_type")
        )
    return words, positions[_FIRST_POSITION:] + types[0]


def _graph_file(encoder: Path, weights: Weights) -> Path:
    """Return the network's graph in the cache, which is made on first use."""

    def build(folder: Path) -> None:
        from pronoun_parity.people.resolver.graph import encoder_graph

        note("Preparing a network of the resolver for this machine. That happens once.")
        with atomic_folder(folder, "graph") as temporary:
            (temporary / _GRAPH).write_bytes(encoder_graph(encoder, weights))
            write_manifest(temporary, "graph", weights=weights.checksum)

    base = (encoder / "model.safetensors").resolve()
    identity = [weights.checksum, base, base.stat().st_size, file_hash(Path(__file__).with_name("graph.py"))]
    cache_folder().mkdir(parents=True, exist_ok=True)
    return build_once(cache_folder() / "resolver", identity, build) / _GRAPH


def torch_encoder(encoder: Path, weights: Weights, device: str) -> Encode:
    import torch

    from pronoun_parity.people.resolver.network import Network

    network = Network(encoder, weights.shape)
    network.load_state_dict({name: torch.from_numpy(one) for name, one in weights.tensors.items()}, strict=False)
    network.to(device).eval()

    @torch.inference_mode()
    def encode(tokens: Tokens) -> np.ndarray:
        rows = (torch.tensor(row[None], device=device) for row in (tokens.ids, tokens.partners, tokens.cues))
        return network(*rows)[0].cpu().numpy()

    return encode
