import dataclasses
import hashlib
import http.server
import json
import math
import threading

import jax
import numpy as np
import pytest
import safetensors.numpy as safetensors
import tiny_bert
from huggingface_hub import constants as hub_settings
from tiny_bert import CONFIG, random_tensors

from rsajax.data import pretrained
from rsajax.errors import UserError
from rsajax.networks.transformer import Encoder


def bert_in_numpy(tensors, tokens):
    def linear(x, name):
        return x @ tensors[f"{name}.weight"].T + tensors[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-3)
        return x * tensors[f"{name}.LayerNorm.weight"] + tensors[f"{name}.LayerNorm.bias"]

    x = tensors["embeddings.word_embeddings.weight"][tokens].astype(np.float64)
    x += tensors["embeddings.position_embeddings.weight"][: len(tokens)]
    x = norm(x + tensors["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for at in "encoder.layer.0", "encoder.layer.1":
        q, k, v = (linear(x, f"{at}.attention.self.{part}") for part in ("query", "key", "value"))
        heads = []
        for head in slice(0, 4), slice(4, 8):
            weights = np.exp(q[:, head] @ k[:, head].T / math.sqrt(4))
            heads.append(weights / weights.sum(1, keepdims=True) @ v[:, head])
        x += linear(np.hstack(heads), f"{at}.attention.output.dense")
        x = norm(x, f"{at}.attention.output")
        inner = linear(x, f"{at}.intermediate.dense")
        inner *= (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        x = norm(x + linear(inner, f"{at}.output.dense"), f"{at}.output")
    return x


@pytest.fixture
def folder(tmp_path):
    return tiny_bert.write(tmp_path / "tiny")


@pytest.fixture
def loopback_hub(folder, tmp_path, monkeypatch):
    """Serves the folder as the model "lab/tiny" and as the default. Yields the revisions asked."""
    revisions = set()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            model, _, rest = self.path.removeprefix("/").partition("/resolve/")
            revision, _, name = rest.partition("/")
            revisions.add(revision)
            if model not in ("lab/tiny", pretrained.DEFAULT) or not (folder / name).is_file():
                self.send_response(404)
                code = "EntryNotFound" if model == "lab/tiny" else "RepoNotFound"
                self.send_header("X-Error-Code", code)
                self.end_headers()
                return b""
            body = (folder / name).read_bytes()
            self.send_response(200)
            self.send_header("X-Repo-Commit", "0" * 40 if revision == "main" else revision)
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            self.send_header("Content-Length", len(body))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "ENDPOINT": endpoint,
            "HUGGINGFACE_CO_URL_TEMPLATE": endpoint + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_ETAG_TIMEOUT": 10,
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(hub_settings, name, value)
        yield revisions
        server.shutdown()


def test_a_loaded_encoder_equals_bert_in_numpy(folder):
    model, tokens = pretrained.load(folder), np.array([2, 7, 4, 5, 6, 3])
    states = jax.jit(Encoder(model.config).apply)(
        {"params": model.weights}, model.word_table, tokens, np.arange(6), np.zeros(6, int)
    )
    np.testing.assert_allclose(states, bert_in_numpy(random_tensors(), tokens), atol=2e-5)


def test_older_names_load_the_same(folder):
    expected = pretrained.load(folder).weights
    renamed = {
        "bert." + name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): value
        for name, value in random_tensors().items()
    }
    safetensors.save_file(renamed, folder / "model.safetensors")
    jax.tree.map(np.testing.assert_array_equal, pretrained.load(folder).weights, expected)


def test_the_tokenizer_survives_json_and_frames_and_cuts_without_padding(folder):
    stored = json.dumps(dataclasses.asdict(pretrained.load(folder).tokenizer))
    tokenizer = pretrained.Tokenizer(**json.loads(stored))
    encoded = tokenizer.encode(["Darker teal", "", "blue " * 50], max_length=6)
    assert [ids.tolist() for ids in encoded] == [[2, 4, 5, 1, 3], [2, 3], [2, 6, 6, 6, 6, 3]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("config.json", json.dumps({"model_type": "mpnet"}), "model_type is 'mpnet'"),
        ("config.json", json.dumps(CONFIG | {"hidden_act": "relu"}), "hidden_act is 'relu'"),
        ("config.json", json.dumps(CONFIG | {"num_hidden_layers": 3}), "no encoder.layer.2"),
        ("config.json", json.dumps(CONFIG | {"intermediate_size": 16}), "size that config.json"),
        ("config.json", "{", "Cannot use config.json"),
        ("tokenizer.json", "{}", "Cannot use tokenizer.json"),
        ("model.safetensors", "version 1", "Cannot use model.safetensors"),
    ],
)
def test_an_unusable_file_is_named(folder, name, text, message):
    (folder / name).write_text(text)
    with pytest.raises(UserError, match=message):
        pretrained.load(folder)


@pytest.mark.usefixtures("loopback_hub")
def test_a_missing_file_or_model_is_named(folder):
    (folder / "model.safetensors").unlink()
    for source in folder, "lab/tiny":
        with pytest.raises(UserError, match=r"has no model\.safetensors"):
            pretrained.load(source)
    for source in folder / "typo", "lab/typo":
        with pytest.raises(UserError, match="neither a folder nor a Hugging Face model"):
            pretrained.load(source)


@pytest.mark.usefixtures("loopback_hub")
def test_a_name_is_downloaded_once_and_then_loads_offline(folder, monkeypatch):
    downloaded = pretrained.load("lab/tiny")
    np.testing.assert_array_equal(downloaded.word_table, pretrained.load(folder).word_table)
    monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", True)
    assert pretrained.load("lab/tiny").tokenizer == downloaded.tokenizer
    with pytest.raises(UserError, match=r"Cannot download .* your connection"):
        pretrained.load("lab/other")


def test_the_default_is_fetched_at_a_fixed_commit(loopback_hub):
    pretrained.load()
    assert loopback_hub == {"1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}


def test_a_typed_special_token_stays_text(folder):
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    special = {"id": 3, "content": "[SEP]", "special": True, **flags}
    tokenizer = pretrained.Tokenizer(json.dumps(tiny_bert.TOKENIZER | {"added_tokens": [special]}))
    assert tokenizer.encode(["[SEP]"], max_length=9)[0].tolist() == [2, 1, 1, 1, 3]
