"""llama.cpp's server with a very small instruct model. It shows that the protocol works, and nothing about quality."""

import json
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx
from huggingface_hub import snapshot_download
from safetensors import safe_open

from memoryhub.embedded.folder import home
from tests.support.live import free_port
from tests.support.programs import program, serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTEXT_TOKENS = 2048


@contextmanager
def llama_server(*flags):
    """Yields its address."""
    url = f"http://127.0.0.1:{(port := free_port())}"

    def is_up():
        try:
            return httpx.get(f"{url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    options = {"model": _converted(), "host": "127.0.0.1", "port": port, "ctx-size": CONTEXT_TOKENS, "parallel": 1}
    options |= {"threads": 1, "temp": 0}
    command = [program("llama.cpp[build=cpu*]", "llama-server"), "--no-warmup", *flags]
    with serving([*command, *(word for name, value in options.items() for word in (f"--{name}", value))], is_up):
        yield url


def _converted():
    path = home() / f"test-{MODEL.rpartition('/')[2]}.gguf"
    if not path.exists():
        source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "merges.txt", "model.safetensors"]))
        _write_gguf(source, draft := path.with_suffix(".part"))
        draft.replace(path)
    return path


def _write_gguf(source, path):
    """The model is published only in the form that transformers reads."""
    config = json.loads((source / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(writer, source)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with safe_open(source / "model.safetensors", "pt") as weights:
        for name in weights.keys():  # noqa: SIM118
            tensor = weights.get_tensor(name).float().numpy()
            if count := heads.get(name.split(".")[-2]):
                # llama.cpp rotates neighbouring rows of a head, and transformers its two halves.
                tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
            writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, source):
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    vocabulary, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)
