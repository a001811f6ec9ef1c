import shutil

import pytest

from vtgraph.errors import ModelError
from vtgraph.models.local import hub, int8_graph, language_files
from vtgraph.models.local.engines import Int8Engine, TorchEngine
from vtgraph.models.local.steering import Steering
from vtgraph.models.roles import ChatRequest
from vtgraph.progress import Reporter

PROMPTS = [[1, 2, 3, 4, 5, 6, 7, 8, 9], [1, 2, 30], [1, 2, 3, 20, 21, 22]]


def tiny(family, folder, **more):
    """Saves an untrained model of two layers, and returns it."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 128, "head_dim": 32, "vocab_size": 40}
    layers = {"num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2}
    tokens = {"pad_token_id": None, "bos_token_id": None, "eos_token_id": None}
    config = AutoConfig.for_model(
        family, **sizes, **layers, **tokens, initializer_range=0.1, **more
    )
    model = AutoModelForCausalLM.from_config(config).eval()
    for name, weights in model.named_parameters():
        if "norm" in name or "bias" in name:
            weights.data += torch.randn_like(weights) * 0.2
    model.save_pretrained(folder)
    return model


def shortfall(engine, model, prompts):
    """Returns how far the logit of a token that the engine chose ever is below the true best."""
    import torch

    fed, chosen = [[] for _ in prompts], [[] for _ in prompts]

    def on_token(number, token):
        chosen[number].append(token)
        # These repeat, so some guesses at the next tokens are right and some are wrong.
        fed[number].append([3, 4, 5, 6, 3, 4, 9][len(fed[number]) % 7])
        return (
            fed[number][-1] if len(fed[number]) < 6 + 9 * number + 9 * (not prompts[1:]) else None
        )

    engine.generate(prompts, on_token, lambda: None)
    worst = 0
    for prompt, taken, best in zip(prompts, fed, chosen, strict=True):
        logits = model(torch.tensor([prompt + taken[:-1]])).logits[0, len(prompt) - 1 :].detach()
        worst = max(worst, (logits.amax(1) - logits[range(len(best)), best]).max() / logits.std())
    return worst


@pytest.mark.parametrize(
    ("family", "more"),
    [
        ("smollm3", {"no_rope_layers": [1, 0]}),
        ("qwen2", {}),
        ("qwen3", {"tie_word_embeddings": True}),
        ("mistral", {"sliding_window": None}),
        ("llama", {}),
    ],
)
def test_a_converted_model_chooses_as_the_published_one_does(tmp_path, monkeypatch, family, more):
    monkeypatch.setattr("vtgraph.models.local.engines._SPARE_TOKENS", 8)
    model = tiny(family, tmp_path, **more)
    assert int8_graph.is_convertible(model.config)
    int8_graph.convert(model.config, tmp_path, tmp_path)
    engine = Int8Engine(tmp_path)
    # Rounding costs an untrained model up to 0.2, and a wrong position more than 1.
    assert shortfall(engine, model, PROMPTS) < 0.3
    assert shortfall(engine, model, PROMPTS[:1]) < 0.3


def test_another_family_runs_as_it_was_published(tmp_path):
    model = tiny("gemma", tmp_path)
    assert language_files.for_processor(str(tmp_path), Reporter()) == tmp_path
    assert shortfall(TorchEngine(tmp_path, "cpu"), model, PROMPTS) < 0.15


def test_only_the_converted_copy_is_kept_and_a_model_must_fit(tmp_path, monkeypatch):
    tiny("llama", tmp_path / "published")
    fetched = []

    def fetch(name, report, cache):
        fetched.append(name)
        return shutil.copytree(tmp_path / "published", cache / "snapshot")

    monkeypatch.setattr(hub, "fetch", fetch)
    monkeypatch.setattr(hub, "cached", lambda name: None)
    monkeypatch.setenv("VTGRAPH_CACHE", str(tmp_path / "cache"))
    assert not language_files.is_ready("maker/tiny")
    folders = {language_files.for_processor("maker/tiny", Reporter()) for _ in range(2)}
    assert (len(folders), fetched) == (1, ["maker/tiny"]) and language_files.is_ready("maker/tiny")
    assert not list((tmp_path / "cache").rglob("*.safetensors"))

    monkeypatch.setattr(language_files, "available_bytes", lambda: 2e9)
    with pytest.raises(ModelError, match=r"needs 4.3 GB of memory, and 2.0 GB is free"):
        language_files.for_processor(hub.LANGUAGE_MODEL, Reporter())
    assert fetched == ["maker/tiny"]


class Letters:
    def encode(self, text, **_):
        return list(text.encode())

    def decode(self, tokens, **_):
        return bytes(tokens).decode(errors="replace")


def steered(wanted, limit=100, fields=()):
    """Returns the reply of a model that would write `wanted`, and waits while it is overruled."""
    pieces, tokens = [], iter([*wanted.encode(), *[0] * 9])
    request = ChatRequest("", [], None, limit, pieces.append, fields=fields)
    steering = Steering(request, Letters(), {0})
    steering.opening()
    while steering.take(0 if steering._forced else next(tokens)) is not None:
        pass
    assert "".join(pieces) == steering.reply.text
    return steering.reply


def test_a_reply_is_held_to_its_fields_and_ends_with_a_sentence():
    fields = [("Title:", 20), ("\n-", 9), (":", 5), ("\n-", 9)]
    assert (
        steered(" 标题\n term\n too long", fields=fields).text == "Title: 标题\n- term: too \n-long"
    )
    assert steered(" a: b", fields=[("-", 9), (":", 9)]).text == "- a: b"
    reply = steered("It is short. It costs 3.5 euros. And more.", limit=40)
    assert (reply.text, reply.truncated) == ("It is short. It costs 3.5 euros.", False)
    assert steered("on and on and on", limit=9).truncated
