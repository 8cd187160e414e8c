"""A sentence's glossary terms, each in the form that its source has: "valves" gives Absperrventile."""

from collections.abc import Sequence

from heedful.core.endings import ONE_WORD_INFLECTS, PLURAL_SIGNS
from heedful.decoding.runner import Job
from heedful.decoding.search import length_penalty
from heedful.text import casing, inflection, scripts
from heedful.text.glossary import Entry, Term
from heedful.translation.leg import Leg
from heedful.translation.pipeline.draft import Draft
from heedful.translation.routing import Route

MOST_WORDS = 4  # of a term, that are inflected
CONTRAST = 0.7  # without it, the dictionary form wins for being common. With much more, forms that do not exist win


def find_terms(sentence: str, route: Route) -> Job[list[Term]]:
    terms = route.glossary.find(sentence, route.language)
    for index, term in enumerate(terms):
        if term.inflects:
            terms[index] = yield from _inflected(term, term.inflects, sentence[term.start : term.end], route)
    return terms


def _inflected(term: Term, entry: Entry, found: str, route: Route) -> Job[Term]:
    *earlier, leg = route.legs
    sources = [found.lower() if found.isupper() else found, entry.source]
    for first_leg in earlier:
        sources = [attempts[0].text for attempts in (yield [first_leg.attempts(each, 1) for each in sources])]
    form = yield from _likeliest_form(entry.target, sources, leg)
    sign = PLURAL_SIGNS.get(leg.source, "")
    needs_cue = sources[0].endswith(sign) and not form.endswith(sign) and scripts.is_latin(form)
    cue = (
        casing.like(entry.target + sign, found.lower() if found.isupper() else found, entry.source) if needs_cue else ""
    )
    return term._replace(target=casing.like(form, found, entry.source), cue=cue)


def _likeliest_form(target: str, sources: Sequence[str], leg: Leg) -> Job[str]:
    """The one that the model finds likely for the word as found, and less so for the entry's own."""
    words = target.split()
    for index in reversed(range(len(words))[-MOST_WORDS:]):
        if len(forms := inflection.forms(words[index], leg.target)) == 1:
            continue
        trials = [" ".join([*words[:index], form, *words[index + 1 :]]) for form in forms]
        as_found, as_entered = yield [leg.likelihoods(source, trials) for source in sources]
        scores = [ours + CONTRAST * (ours - theirs) for ours, theirs in zip(as_found, as_entered, strict=True)]
        words[index] = forms[scores.index(max(scores))]
        if words[index] != forms[0] and leg.target in ONE_WORD_INFLECTS:
            break
    return " ".join(words)


def best_agreeing(drafts: Sequence[Draft], source: str, leg: Leg) -> Job[Draft]:
    """The model may take a foreign plural for a singular. Judged by the source's own words, it knows better."""
    texts = [draft.attempt.text for draft in drafts]
    for term in drafts[0].prompt.inline_terms:
        texts = [text.replace(term.cue or term.target, term.target) for text in texts]
    totals = yield from leg.likelihoods(source, texts)
    penalties = [length_penalty(draft.attempt.tokens + 1, leg.settings.length_penalty) for draft in drafts]
    return drafts[max(range(len(drafts)), key=lambda index: totals[index] / penalties[index])]
