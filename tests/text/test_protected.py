"""The table of protected spans, tested by its own examples."""

import re

import pytest

from heedful.text.masking import MASK, mask
from heedful.text.parts import as_string
from heedful.text.placeholders import placeholders
from heedful.text.protected import PLACEHOLDER_RULES, RULES, may_hold_one

each_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)


@each_rule
def test_an_example_is_masked_whole_and_alone(rule):
    masked = mask([f"Please see {rule.example}, and go on."], knows=lambda _: True)
    assert masked.text == f"Please see {MASK}, and go on."
    assert [as_string(item.parts) for item in masked.items.values()] == [rule.example]


@each_rule
def test_no_earlier_rule_takes_an_example(rule):
    assert next(each for each in RULES if re.match(each.pattern, rule.example)) is rule


@each_rule
def test_the_quick_check_lets_an_example_through(rule):
    assert may_hold_one(rule.example)


def test_the_quick_check_passes_over_prose():
    assert not may_hold_one("It costs 5 euros (or so), e.g. in Köln. Really?")


@pytest.mark.parametrize(("rule", "trap"), [(rule, trap) for rule in RULES for trap in rule.traps])
def test_a_rule_finds_nothing_in_its_traps(rule, trap):
    assert not re.search(rule.pattern, trap)


def test_rules_have_their_own_names_and_no_groups():
    assert len({rule.name for rule in RULES}) == len(RULES)
    assert not [rule.name for rule in RULES if re.compile(rule.pattern).groups]


def test_placeholders_are_counted_but_not_the_percent_sign():
    assert placeholders(" ".join(rule.example for rule in PLACEHOLDER_RULES)).total() == len(PLACEHOLDER_RULES) - 1
