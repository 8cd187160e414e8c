"""One sentence through one model: translate it, and try again while that may help."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from heedful.decoding.runner import Job
from heedful.text import casing, numbers, scripts
from heedful.text.glossary import Term
from heedful.text.masking import MASK, Count
from heedful.translation.leg import Leg
from heedful.translation.pipeline.draft import Draft
from heedful.translation.pipeline.prompt import Prompt, build_prompt
from heedful.translation.pipeline.rendering import Rendering
from heedful.translation.pipeline.repair import repaired

WIDER_SEARCH = 6  # hypotheses to choose from on a second try
DOUBT = 1.5  # gravity for each unit of score, so that a fault is not traded for nonsense


@dataclass(frozen=True)
class Brief:
    sentence: str  # masked
    ordered: Collection[int]  # the places of the items that must keep their order
    terms: Sequence[Term]
    n_best: int
    is_whole: bool  # as opposed to a clause
    hides_terms: bool = False
    count: Count | None = None


def best_rendering(brief: Brief, leg: Leg) -> Job[Rendering]:
    drafts: list[Draft] = []
    for prompt, count in _tries(brief, leg, drafts):
        attempts = yield from leg.attempts(prompt.text, max(count, brief.n_best))
        drafts += [Draft(attempt, prompt, brief.ordered, leg) for attempt in attempts]
    best, usable = drafts[0], [draft for draft in drafts if draft.faults.keys().isdisjoint(("term", "count"))]
    if best.is_faulty:  # the model's first choice stands unless a fault speaks against it
        best = min(usable, key=lambda draft: draft.gravity - DOUBT * draft.attempt.score)
    rendering = yield from repaired(best, brief.sentence, leg, brief.is_whole)
    for draft in [draft for draft in usable if draft is not best and draft.prompt is best.prompt][: brief.n_best - 1]:
        rendering.others.append((yield from repaired(draft, brief.sentence, leg, brief.is_whole)))
    return rendering


def _tries(brief: Brief, leg: Leg, drafts: list[Draft]) -> Iterator[tuple[Prompt, int]]:
    """Each try is made only if the drafts so far call for it."""

    def all_have(*kinds: str) -> bool:
        return all(not draft.faults.keys().isdisjoint(kinds) for draft in drafts)

    def can_copy(term: Term) -> bool:
        return all(leg.knows(c) and leg.writes(c) for c in term.target if c != " ")

    sentence, terms = _in_usual_case(brief.sentence, leg), brief.terms
    hidden = [term for term in terms if brief.hides_terms or not can_copy(term)]
    count = brief.count if brief.count and not numbers.spans_of(brief.count.number, sentence) else None
    first = build_prompt(sentence, terms, hidden, count=count)
    yield first, 1
    if drafts[0].is_faulty and drafts[0].faults.keys() != {"length_limit"}:
        yield first, WIDER_SEARCH
    if count and all(draft.is_faulty for draft in drafts):  # it may have spelt the number out
        yield build_prompt(sentence, terms, hidden), 1
    if all(draft.is_faulty for draft in drafts) and all_have("omission", "untranslated", "loop", "span", "term"):
        # Small models are oddly sensitive to a final full stop.
        if sentence.endswith(scripts.FULL_STOPS):
            yield build_prompt(sentence, terms, hidden, ending=""), 1
        elif scripts.is_in_word(sentence[-1]) or sentence[-1] == MASK:
            yield build_prompt(sentence, terms, hidden, ending="。" if scripts.has_wide(sentence) else "."), 1
    if all_have("term", "count"):
        yield build_prompt(sentence, terms, terms), WIDER_SEARCH
    if all_have("span", "term", "count"):
        yield build_prompt(sentence, terms, terms, style=1), WIDER_SEARCH


def _in_usual_case(sentence: str, leg: Leg) -> str:
    """Unless the model knows only one case."""
    usual = casing.lower(sentence) if casing.is_shouted(sentence, leg.is_common) else sentence
    if usual != sentence or casing.is_fragment(sentence):
        usual = casing.capitalised(usual)
    return usual if usual == sentence or all(map(leg.knows, set(usual) - set(sentence))) else sentence
