"""Tiny models with random weights, against a plain loop over `transformers`."""

import functools
import itertools
import json

import numpy as np
import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from rsajax import agents
from rsajax.errors import UserError

pytestmark = pytest.mark.slow

TEMPLATE = (
    "<s>{% for m in messages %}{{ m.role }}\n{{ m.content }}<turn>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant\n{% endif %}"
)
PROMPTS = ["Name the red one:", "Name the red one, not the blue one:", "Say"]
SAID = ["red", "red one", "red one, not blue", "the blue one", "the darker grün", "blue"]
SMALL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
ARCHITECTURES = {
    "gpt2": SMALL | {"max_position_embeddings": 80},
    "mistral": SMALL | {"intermediate_size": 16, "num_key_value_heads": 1, "sliding_window": 6},
    "mamba": {"hidden_size": 16, "num_hidden_layers": 1, "state_size": 2},
    "bert": SMALL | {"intermediate_size": 16},
}


@pytest.fixture(autouse=True)
def extra():
    pytest.importorskip("torch").set_num_threads(1)
    pytest.importorskip("transformers")


def tokenizer(template=None, around="$A"):
    from transformers import PreTrainedTokenizerFast

    inner = Tokenizer(models.BPE())
    inner.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    inner.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(special_tokens=["<s>", "</s>", "<turn>"], show_progress=False)
    text = [f"{p} {u}\n\n" for p in PROMPTS for u in SAID] + ['system user assistant "a" a']
    inner.train_from_iterator(text + SAID, trainer)
    special = [("<s>", 0), ("</s>", 1)]
    inner.post_processor = processors.TemplateProcessing(around, special_tokens=special)
    return PreTrainedTokenizerFast(
        tokenizer_object=inner, bos_token="<s>", eos_token="</s>", chat_template=template
    )


@functools.cache
def network(name):
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    torch.manual_seed(0)
    options = {"bos_token_id": 0, "eos_token_id": 1, "initializer_range": 0.7}
    config = AutoConfig.for_model(
        name, vocab_size=len(tokenizer()), **ARCHITECTURES[name], **options
    )
    return AutoModelForCausalLM.from_config(config)


def plain(model, words, before, after):
    """log P(after | before), from one pass over the two, each tokenized alone."""
    import torch

    given, rest = (words.encode(text, add_special_tokens=False) for text in (before, after))
    with torch.no_grad():
        logs = model(torch.tensor([given + rest]), use_cache=False).logits[0].log_softmax(-1)
    return sum(logs[place, token].item() for place, token in enumerate(rest, len(given) - 1))


@pytest.mark.parametrize("name", ["gpt2", "mistral", "mamba"])
@pytest.mark.parametrize(
    ("template", "before", "after"),
    [(None, "<s>{}", " {}\n"), (TEMPLATE, "<s>user\n{}<turn>\nassistant\n", "{}<turn>")],
    ids=["plain", "chat"],
)
def test_scores_equal_a_plain_loop_alone_or_in_any_batch(name, template, before, after):
    model, words = network(name), tokenizer(template, around="<s> $A </s>")
    pairs = [*itertools.product(PROMPTS, SAID), (PROMPTS[0], SAID[0])]
    prompts, said = zip(*pairs, strict=True)
    scorers = [agents.causal_lm(model, words, batch_size=size) for size in (2, 64)]
    expected = [plain(model, words, before.format(p), after.format(u)) for p, u in pairs]
    for score in scorers:
        np.testing.assert_allclose(score(prompts, said), expected, rtol=1e-4)
    np.testing.assert_allclose([score([p], [u])[0] for p, u in pairs], expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("prompt", "options", "before", "after"),
    [
        ("Say", {}, "Say", " red\n"),
        ("Say ", {}, "Say", " red\n"),
        ("Say\n", {}, "Say\n", "red\n"),
        ("", {}, "<s>", "red\n"),
        ('Say "', {"end": '"'}, 'Say "', 'red"'),
        ("Say", {"end": ""}, "Say", " red"),
        ("Say", {"end": "</s>"}, "Say", " red</s>"),
    ],
)
def test_the_edges_of_an_utterance(prompt, options, before, after):
    model, words = network("gpt2"), tokenizer()
    found = agents.causal_lm(model, words, **options)([prompt] * 2, ["red", " red "])
    np.testing.assert_allclose(found, plain(model, words, before, after), rtol=1e-4)


def test_a_prompt_has_the_tokens_that_it_has_before_a_word():
    words = tokenizer()
    line = words.encode("\n")
    assert len(words.encode("\n\n")) == 1
    framing = agents.causal_lm(network("gpt2"), words).framing
    tokens, given = framing.tokens(framing.frame("Say\n\n"), "red")
    assert tokens[:given] == words.encode("Say") + line + line


def test_a_chat_has_its_system_message():
    model, words = network("gpt2"), tokenizer(TEMPLATE)
    found = agents.causal_lm(model, words, system="Name")(["Say"], ["red"])
    before = "<s>system\nName<turn>\nuser\nSay<turn>\nassistant\n"
    np.testing.assert_allclose(found, plain(model, words, before, "red<turn>"), rtol=1e-4)


@pytest.mark.parametrize("template", [None, TEMPLATE], ids=["plain", "chat"])
def test_samples_come_from_the_models_whole_distribution(template):
    import torch

    model, words = network("mistral"), tokenizer(template)
    score = agents.causal_lm(model, words, max_tokens=1)
    before = "<s>user\nSay<turn>\nassistant\n" if template else "Say"
    with torch.no_grad():
        chances = model(torch.tensor([words.encode(before)])).logits[0, -1].softmax(-1).numpy()
    texts = np.array(
        [words.decode([t], skip_special_tokens=True).strip() for t in range(len(words))]
    )
    drawn = score.sample(["Say"] * 2000)
    for text in set(texts):
        assert drawn.count(text) / 2000 == pytest.approx(chances[texts == text].sum(), abs=0.04)


def test_samples_end_and_follow_their_seed_in_any_batch():
    prompts = PROMPTS * 10
    few, many = (
        agents.causal_lm(network("gpt2"), tokenizer(), end="e", max_tokens=6, batch_size=size)
        for size in (2, 64)
    )
    drawn = many.sample(prompts, 0)
    assert drawn == few.sample(prompts, 0) != many.sample(prompts, 1)
    assert len(set(drawn[::3])) > 1
    assert not any("e" in text or "<" in text for text in drawn)


def test_it_loads_a_folder_but_none_of_its_code(tmp_path):
    model, words = network("gpt2"), tokenizer(TEMPLATE)
    model.save_pretrained(tmp_path)
    words.save_pretrained(tmp_path)
    expected = agents.causal_lm(model, words)(["Say"], ["red"])
    np.testing.assert_allclose(agents.causal_lm(tmp_path)(["Say"], ["red"]), expected, rtol=1e-5)

    own = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": own}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match="Cannot load"):
        agents.causal_lm(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_bad_input_is_refused():
    model, words = network("gpt2"), tokenizer()
    score = agents.causal_lm(model, words)
    for message, call in {
        "at most 80": lambda: score(["red " * 90], ["red"]),
        "not read as text": lambda: score(["Say"], ["red</s>"]),
        "as many": lambda: score("Say", "red"),
        "no chat template": lambda: agents.causal_lm(model, words, chat=True),
        "Only a chat": lambda: agents.causal_lm(model, words, system="Name"),
        "looks ahead": lambda: agents.causal_lm(network("bert"), words),
    }.items():
        with pytest.raises(UserError, match=message):
            call()
