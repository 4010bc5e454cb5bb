"""What printing a net shows."""

from __future__ import annotations

from typing import Any

from rasplang.atoms import counted, percent, show
from rasplang.errors import printable
from rasplang.nets.base import Net
from rasplang.nets.circuit import Circuit


def summary(net: Net, shape: str, circuit: Circuit | None = None) -> str:
    precision = str(next(net.parameters()).dtype).removeprefix("torch.")
    lengths = "any length" if net.max_len is None else f"max_len {net.max_len}"
    lines = [f"{shape}, {net.size:,} parameters, {precision}", f"vocab {show(list(net.vocab))}, {lengths}"]
    if circuit is not None:
        lines.insert(0, str(circuit))
    if "ablated" in net.record:
        lines.append(f"ablated: {', '.join(net.record['ablated'])}")
    elif circuit is not None:
        lines += _guarantees(circuit)
    elif net.record:
        lines += _training(net.record)
    return printable("\n".join(lines))


def _guarantees(circuit: Circuit) -> list[str]:
    lines = ["exact" + f", with floats within {circuit.error_bound:.1g}" * bool(circuit.error_bound)]
    folded = [
        variable.name for variable in circuit.variables if variable.encodings is None and "." not in variable.name
    ]
    if folded:
        lines.append(f"folded into their readers, so not overwritable without keep=: {', '.join(folded)}")
    return lines + [f"the program may have no value {failure}" for failure in circuit.failures]


def _training(record: dict[str, Any]) -> list[str]:
    restarts = f" and {counted(record['restarts'], 'restart')}" * bool(record["restarts"])
    lines = [f"trained for {record['steps']:,} steps{restarts} in {record['seconds']:.1f} s: {record['stopped']}"]
    kind = "unseen" if record["unseen"] else "training"
    score = f"{record['accuracy']:.2%} of {record['tested']:,} {kind} inputs right"
    if "token_accuracy" in record:
        score += f", and {record['token_accuracy']:.2%} of their positions"
    lines.append(score + f"; floats count within {record.get('tolerance')}" * ("tolerance" in record))
    if record.get("commonest", 0) >= 0.9:
        lines.append(f"the commonest answer alone would be right on {percent(record['commonest'])} of those")
    if wrong := record.get("wrong_in_training"):
        lines.append(f"it is still wrong on at least {wrong:,} of the inputs that it was trained on")
    trained = record.get("max_len", 0)
    spans: dict[int, list[dict[str, Any]]] = {}
    for row in record.get("by_length", ()):
        spans.setdefault(max(0, (row["length"] - trained - 1) // -(-trained // 2) + 1), []).append(row)
    if len(spans) > 1:
        lines.append(f"trained up to length {trained}; right by length: {', '.join(map(_span, spans.values()))}")
    return lines


def _span(rows: list[dict[str, Any]]) -> str:
    share = sum(row["accuracy"] * row["tested"] for row in rows) / sum(row["tested"] for row in rows)
    return f"{rows[0]['length']}-{rows[-1]['length']} {percent(share)}"
