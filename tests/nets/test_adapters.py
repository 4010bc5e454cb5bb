import pytest
import torch
from corpus import yardstick
from torch import nn

import rasplang as rl

GATES = rl.loads('load "gates";')
STRINGS = ["0", "1101", "0010011", "111"]


class Classifier(nn.Module):
    def __init__(self, kind, squash=lambda x: x, outputs=2, **options):
        super().__init__()
        torch.manual_seed(0)
        self.embed, self.rnn, self.out = nn.Embedding(2, 3), kind(3, 5, **options), nn.Linear(5, outputs)
        self.squash = squash

    def forward(self, ids):
        states = self.rnn(self.embed(ids))[0]
        return self.squash(self.out(states[:, -1] if self.rnn.batch_first else states[-1]))


def ids_of(text, shift=0):
    return torch.tensor([[int(symbol) + shift for symbol in text]])


@pytest.mark.parametrize("kind", [nn.RNN, nn.GRU, nn.LSTM])
@pytest.mark.parametrize("options", [{"batch_first": True}, {"num_layers": 2, "dropout": 0.5}])
def test_a_recurrent_model_answers_as_it_did_whole_or_step_by_step(kind, options):
    model = Classifier(kind, **options)
    net = rl.adapt(model, "01")
    beliefs, stepped = net.beliefs(STRINGS), [net.beliefs_at(states) for states in net.trajectories(STRINGS)]
    assert model.training
    for text, whole, by_step in zip(STRINGS, beliefs, stepped):
        own = model.eval()(ids_of(text) if model.rnn.batch_first else ids_of(text).T).softmax(-1)[0].tolist()
        assert whole[-1] == pytest.approx(own, abs=1e-5) and by_step == pytest.approx(whole, abs=1e-5)


def test_a_bare_gru_with_a_sigmoid_and_its_own_start_is_analysed():
    trained = rl.train(GATES["XOR"])

    def head(states):
        return trained.read(states).diff().sigmoid()

    net = rl.adapt(trained.cell, "01", head=head, initial=trained.initial)
    assert rl.verify(net, GATES["XOR"], max_len=10).ok
    found = rl.state_map(net, GATES["XOR"])
    assert found.continuations.share == 1 > found.continuations.control
    assert {vertex.answer for vertex in rl.state_graph(net, "0101").vertices} == {False, True}


@pytest.mark.parametrize(
    ("model", "options", "says"),
    [
        (lambda: Classifier(nn.GRU, lambda x: -x, batch_first=True), {}, "cannot tell how"),
        (lambda: nn.GRU(2, 3), {}, "needs its read-out"),
        (lambda: nn.GRU(2, 3), {"head": nn.Linear(4, 2)}, "adapted model fails"),
        (lambda: nn.GRU(2, 3, bidirectional=True), {"head": nn.Linear(6, 2)}, "bidirectional"),
        (lambda: nn.Embedding(2, 2), {}, "neither recurrence nor attention"),
        (lambda: len, {}, "takes a torch module"),
    ],
)
def test_what_cannot_be_adapted_is_refused(model, options, says):
    with pytest.raises(rl.RaspError, match=says):
        rl.adapt(model(), "01", **options)


def hugging_face(name, attention):
    import transformers as hf

    torch.manual_seed(0)
    sizes = {"vocab_size": 6, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}
    sizes |= {"intermediate_size": 16, "initializer_range": 0.5, "bos_token_id": 0, "eos_token_id": 1}
    kind, config = {
        "gpt2": (hf.AutoModelForCausalLM, hf.GPT2Config(**sizes)),
        "llama": (hf.AutoModelForCausalLM, hf.LlamaConfig(**sizes, num_key_value_heads=2)),
        "bert": (hf.AutoModelForSequenceClassification, hf.BertConfig(**sizes)),
    }[name]
    return kind.from_config(config, attn_implementation=attention).eval()


@pytest.mark.parametrize("attention", ["eager", "sdpa"])
@pytest.mark.parametrize("name", ["gpt2", "llama", "bert"])
def test_a_hugging_face_model_shows_its_own_attention_and_stream(name, attention):
    net = rl.adapt(hugging_face(name, attention), {"0": 3, "1": 4}, bos=0)
    ids = nn.functional.pad(ids_of("0110", 3), (1, 0))
    own = hugging_face(name, "eager")(ids, output_attentions=True, output_hidden_states=True)
    for ours, theirs in zip(net.attention("0110"), own.attentions, strict=True):
        assert ours == pytest.approx(theirs[0].detach().numpy(), abs=1e-5)
    assert net.layer_vectors(["0110"])["layer 0"] == pytest.approx(own.hidden_states[1].detach().numpy(), abs=1e-4)
    if name == "bert":
        assert not net.causal and net.batch(["0", "0110"])[1] == bool(own.logits.argmax())
    else:
        assert net.causal and net.batch(["0", "0110"])[1] == list(map(str, own.logits[0, 1:, 3:5].argmax(1).tolist()))


@pytest.mark.parametrize("marks", [{}, {"eos": 1}, {"bos": 0, "eos": 1}])
def test_marks_around_the_input_keep_rows_whole_and_patches_in_place(marks):
    net = rl.adapt(hugging_face("bert", "sdpa"), {"0": 3, "1": 4}, **marks)
    assert net.attention("011")[1][:, 1:].sum(-1) == pytest.approx(1, abs=1e-5)
    inputs = [f"{number:06b}" for number in range(64)]
    own = {(0, head): net.patterns(inputs)[0][:, head] for head in range(4)}
    assert net.patched_answers(inputs, own) == net.batch(inputs)
    assert rl.compare(net, GATES["OR"], count=50).max_len == 24


def test_a_transformer_lens_model_has_its_heads_matched_and_patched():
    sop = yardstick("reverse")
    compiled = rl.compile(sop, "abc", 6)
    classes = compiled.interface.readout.classes
    net = rl.adapt(rl.to_transformer_lens(compiled), {"a": 1, "b": 2, "c": 3}, bos=0, classes=classes)
    assert rl.verify(net, sop).ok
    flip = rl.match_heads(net, sop).matches[-1]
    assert flip.overlap > 0.999 and flip.with_selector == 1 and flip.ablated < 0.6
    assert rl.probe(net, sop).sops[-1].scores[-1] == 1
