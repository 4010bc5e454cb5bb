import naive
from hypothesis import given, settings
from hypothesis import strategies as st
from random_programs import Writer

import rasplang as rl

seeds = st.integers(0, 2**32)


def check_sop(seed, count, max_len):
    writer = Writer(seed, wild=seed % 2 == 1)
    text = writer.program()
    sop, inputs = rl.loads(text)["r"], writer.inputs(count, max_len)
    expected = [naive.evaluate(sop.node, tokens) for tokens in inputs]
    assert repr(sop.answers(inputs)) == repr(expected), text  # repr tells 1 from 1.0 and True, and shows every bit
    assert repr(sop.answers(inputs[:1])) == repr(expected[:1]), text


@given(seeds)
@settings(max_examples=600)
def test_values_and_failures_match_on_ragged_batches(seed):
    check_sop(seed, 8, 9)


@given(seeds)
@settings(max_examples=12)
def test_values_match_on_inputs_long_enough_for_the_blocked_path(seed):
    check_sop(seed, 2, 400)


@given(seeds)
@settings(max_examples=200)
def test_selector_tables_match(seed):
    writer = Writer(seed, wild=True)
    text = f"r = {writer.make('sel', 3)};"
    selector, inputs = rl.loads(text)["r"], writer.inputs(5, 7)
    found = [None if table is None else table.tolist() for table in selector.tables(inputs)]
    assert found == [naive.evaluate(selector.node, tokens) for tokens in inputs], text
