"""Nets outside the process: safetensors, ONNX and TransformerLens, each in the real library."""

import json
import os

import onnxruntime
import pytest
import torch
from corpus import DATA, yardstick
from safetensors import safe_open
from safetensors.torch import save_file

import rasplang as rl

INPUTS = ["abcab", "a", "ccabcabc"]
PARITY = rl.regex("[bc]*(a[bc]*a[bc]*)*")
TRANSFORMERS = {
    "classes in float64": lambda: rl.compile(yardstick("sort_freq"), "abc", 32),
    "ints": lambda: rl.compile(yardstick("hist"), "abc", 8),
    "causal floats": lambda: rl.compile(yardstick("frac_prevs"), "abc", 8),
    "no layers": lambda: rl.compile(rl.tokens + "!", "abc", 8),
    "trained": lambda: rl.train(yardstick("reverse"), vocab="abc", max_len=8, steps=5),
}
OTHERS = {
    "automaton": lambda: rl.compile(PARITY, max_len=8),
    "srnn": lambda: rl.compile(PARITY, arch="srnn"),
    "wfsa": lambda: rl.compile(rl.to_wfsa(PARITY), arch="wfsa"),
    "gru": lambda: rl.train(PARITY, steps=5),
}


@pytest.mark.parametrize("kind", [*TRANSFORMERS, *OTHERS])
def test_safetensors_keeps_everything(kind, tmp_path):
    net = (TRANSFORMERS | OTHERS)[kind]()
    rl.write(net, tmp_path / "m.safetensors")
    again = rl.read(tmp_path / "m.safetensors")
    assert torch.equal(again(again.encode(INPUTS)), net(net.encode(INPUTS)))
    assert (repr(again.batch(INPUTS)), str(again)) == (repr(net.batch(INPUTS)), str(net))
    with safe_open(tmp_path / "m.safetensors", "pt") as file:
        assert json.loads(file.metadata()["rasplang"])["format"] == 1


def test_file_of_format_1_opens_with_its_ground_truth():
    model = rl.read(DATA / "format-1.safetensors")
    assert model.run(["x", "<y>", "x"]) == [True, False, True]
    assert rl.residual(model, ["x", "x", "<y>"], "hist") == [2, 2, 1]
    assert rl.overwrite(model, ["x", "x"], "hist", [1, 2]) == [False, True]


def test_damaged_and_foreign_files_are_refused(tmp_path):
    path = tmp_path / "m.safetensors"
    rl.write(TRANSFORMERS["ints"](), path)
    whole = path.read_bytes()
    for data, says in [
        (b"", "damaged"),
        (b"some text", "damaged"),
        (whole[:-5], "damaged"),
        (whole[:-5] + bytes([whole[-5] ^ 1]) + whole[-4:], "checksum"),
        (whole.replace(b'max_len\\": 8', b'max_len\\": 9'), "checksum"),
        (whole.replace(b'{\\"format\\": 1', b'{\\"format\\": 7'), "format 7"),
    ]:
        path.write_bytes(data)
        with pytest.raises(rl.RaspError, match=says):
            rl.read(path)
    save_file({"weight": torch.zeros(2)}, path)
    with pytest.raises(rl.RaspError, match="not one of rasplang's"):
        rl.read(path)
    with pytest.raises(rl.RaspError, match="No such file"):
        rl.read(tmp_path / "none.safetensors")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_failed_write_leaves_the_old_file(failure, tmp_path, monkeypatch):
    path = tmp_path / "m.safetensors"
    path.write_bytes(b"old")

    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((rl.RaspError, KeyboardInterrupt)):
        rl.write(TRANSFORMERS["ints"](), path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.parametrize("kind", TRANSFORMERS)
def test_onnx_runtime_gives_the_same_outputs_at_any_batch_and_length(kind, tmp_path):
    model = TRANSFORMERS[kind]()
    rl.write(model, tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    for inputs in (INPUTS, ["b"], ["ab"] * 5):
        ids = model.encode(inputs)
        outputs = torch.from_numpy(session.run(["outputs"], {"ids": ids.numpy()})[0])
        torch.testing.assert_close(outputs, model(ids), atol=1e-4, rtol=1e-5)
    assert json.loads(session.get_modelmeta().custom_metadata_map["rasplang"])["vocab"] == ["a", "b", "c"]
    assert b"transformer.py" not in (tmp_path / "m.onnx").read_bytes()


@pytest.mark.parametrize("kind", TRANSFORMERS)
def test_transformer_lens_gives_the_same_outputs_and_attention(kind):
    model = TRANSFORMERS[kind]()
    lens, ids = rl.to_transformer_lens(model), model.encode(INPUTS)
    mask = model.attention_mask(ids)
    torch.testing.assert_close(lens(ids, attention_mask=mask)[mask], model(ids)[mask], atol=1e-4, rtol=1e-5)
    _, cache = lens.run_with_cache(model.encode(["abc"]))
    for number, heads in enumerate(model.attention("abc")):
        assert cache["pattern", number][0, : len(heads)].numpy() == pytest.approx(heads, abs=1e-5)
