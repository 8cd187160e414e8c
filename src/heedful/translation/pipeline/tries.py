"""One sentence through one model: translate it, and try again while that may help."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from heedful.core.arrays import Span
from heedful.core.language_rules import rules_of
from heedful.decoding.runner import Job
from heedful.text import casing, numbers, scripts, typography
from heedful.text.glossary import Term
from heedful.text.masking import MASK, Count
from heedful.translation.leg import Leg
from heedful.translation.pipeline.draft import Draft
from heedful.translation.pipeline.prompt import Prompt, build_prompt
from heedful.translation.pipeline.rendering import Rendering
from heedful.translation.pipeline.repair import repaired
from heedful.translation.pipeline.terms import best_agreeing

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
    usual, shouted = _in_usual_case(brief.sentence, leg)
    if typography.has_marks(usual):
        usual = typography.typed(usual, leg.knows)
    for prompt, count in _tries(brief, usual, leg, drafts):
        attempts = yield from leg.attempts(prompt.text, max(count, brief.n_best))
        drafts += [Draft(attempt, prompt, brief.ordered, leg) for attempt in attempts]
    best, usable = drafts[0], [draft for draft in drafts if draft.faults.keys().isdisjoint(("term", "count"))]
    if "unit" in best.faults:  # to leave the unit out is no cure
        usable = [draft for draft in usable if "unit" in draft.faults or not draft.has_lost_a_unit] or usable
    if "addition" in best.faults and (sound := [draft for draft in usable if not draft.faults]):
        best = min(sound, key=lambda draft: len(draft.words))  # most of its rivals are padded too, only less
    elif best.is_faulty:  # the model's first choice stands unless a fault speaks against it
        best = min(usable, key=lambda draft: draft.gravity - DOUBT * draft.attempt.score)
    if _has_inflected_term(best.prompt):
        rivals = [each for each in usable if each.prompt is best.prompt and each.gravity <= best.gravity]
        hidden = [term for term in brief.terms if term not in best.prompt.inline_terms]
        own_words = build_prompt(usual, hidden, hidden, count=best.prompt.count)
        best = (yield from best_agreeing(rivals, own_words.text, leg)) if len(rivals) > 1 else best
    rendering = yield from repaired(best, brief.sentence, shouted, leg, brief.is_whole)
    is_copy = best.attempt.text.split() == best.prompt.text.split()
    if is_copy and not (brief.terms or best.prompt.count or "''" in brief.sentence):
        copy = Rendering.copy_of(brief.sentence)  # what came back unchanged keeps its own case and spaces
        rendering.words, rendering.align = copy.words, copy.align
    for draft in [draft for draft in usable if draft is not best and draft.prompt is best.prompt][: brief.n_best - 1]:
        rendering.others.append((yield from repaired(draft, brief.sentence, shouted, leg, brief.is_whole)))
    return rendering


def _tries(brief: Brief, sentence: str, leg: Leg, drafts: list[Draft]) -> Iterator[tuple[Prompt, int]]:
    """Each try is made only if the drafts so far call for it."""

    def all_have(*kinds: str) -> bool:
        return all(not draft.faults.keys().isdisjoint(kinds) for draft in drafts)

    def can_copy(term: Term) -> bool:
        return all(leg.knows(c) and leg.writes(c) for c in term.target if c != " ")

    terms = brief.terms
    hidden = [term for term in terms if brief.hides_terms or term.is_kept or not can_copy(term)]
    count = brief.count if brief.count and not numbers.spans_of(brief.count.number, sentence) else None
    first = build_prompt(sentence, terms, hidden, count=count)
    yield first, WIDER_SEARCH if _has_inflected_term(first) else 1
    if drafts[0].is_faulty and drafts[0].faults.keys() != {"length_limit"} and not _has_inflected_term(first):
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


def _has_inflected_term(prompt: Prompt) -> bool:
    return bool(prompt.inline_terms) and any(term.inflects for term in prompt.inline_terms)


def _in_usual_case(sentence: str, leg: Leg) -> tuple[str, list[Span]]:
    """Unless the model knows only one case. Also gives what was in capitals."""
    if casing.is_shouted(sentence, leg.is_common):
        shouted = [(0, len(sentence))]
    else:
        shouted = casing.shouted_spans(sentence, leg.is_common, rules_of(leg.source))
    usual = sentence
    for start, end in shouted:
        usual = usual[:start] + casing.calmed(usual[start:end]) + usual[end:]
    if usual[0] != sentence[0] or casing.is_fragment(sentence):
        usual = casing.capitalised(usual)
    return usual if usual == sentence or all(map(leg.knows, set(usual) - set(sentence))) else sentence, shouted
