"""A glossary's verbs. A model would copy an infinitive as it stands, so they take the place of its own verbs."""

from collections.abc import Sequence

from heedful.core.endings import BEFORE_NOUNS, VERB_ENDINGS
from heedful.core.results import TranslationWarning
from heedful.decoding.runner import Job
from heedful.text import casing, inflection
from heedful.text.glossary import Term
from heedful.text.typography import typed
from heedful.translation.leg import Leg
from heedful.translation.pipeline.prompt import build_prompt
from heedful.translation.pipeline.rendering import Rendering
from heedful.translation.pipeline.tries import Brief
from heedful.translation.routing import Route

MAY_BE_A_VERB, IS_A_VERB = -4.0, 2.0  # the lead in log-probability of a word's forms as a verb over its plural
RIVAL = 0.5  # of the attention of the word that looks at the verb most. With as much, another word is tried too
SURE = 0.25  # of a word's attention. With less, its place is a guess


def sort_out_verbs(sentence: str, terms: list[Term], route: Route) -> Job[tuple[list[Term], list[Term]]]:
    """The other terms, and the verbs. A longer term wins over a verb in it, and a verb's entry is not for a noun."""
    if len(route.legs) > 1 or (leg := route.legs[0]).target not in VERB_ENDINGS:
        return terms, []
    verbs = []
    for verb in route.glossary.find_verbs(sentence, route.language, leg.target):
        rivals = [term for term in terms if term.start < verb.end and verb.start < term.end]
        before = sentence[: verb.start].lower().split()
        is_alone = not any(map(str.isalpha, "".join(before) + sentence[verb.end :]))
        if (is_alone and rivals) or any(term[:2] != verb[:2] or term.is_kept for term in rivals):
            continue
        is_noun = bool(rivals and before) and before[-1] in BEFORE_NOUNS.get(route.language, ())
        if (yield from _lead_as_verb(verb, leg)) > (IS_A_VERB if is_noun else MAY_BE_A_VERB):
            terms = [term for term in terms if term not in rivals]
            verbs += [] if is_noun else [verb]
    return terms, verbs


def _lead_as_verb(term: Term, leg: Leg) -> Job[float]:
    """The model knows that "publicando" is a word and "lugando" is none."""
    assert term.inflects
    as_verb, as_noun = inflection.conjugated(term.target, leg.target)[1:3], inflection.forms(term.target, leg.target)
    scores = yield from leg.likelihoods(term.inflects.source.lower(), [*as_verb, *as_noun[1:]])
    return max(scores[:2]) - max(scores[2:])


def place_verbs(rendering: Rendering, verbs: Sequence[Term], brief: Brief, leg: Leg) -> Job[None]:
    """Each in the form that the model finds likeliest there. No word is added or dropped, so the links hold."""
    words, (origins, weights) = rendering.words, rendering.align()
    prompt = build_prompt(typed(brief.sentence, leg.knows), brief.terms, [])
    taken = {inflection.folded(word) for term in brief.terms for word in term.target.split()}
    free = [n for n, word in enumerate(words) if word.text.isalpha() and inflection.folded(word.text) not in taken]

    def written(place: int, form: str) -> str:
        texts = [prompt.spelling_of(word) for word in words]
        texts[place] = form
        return "".join(word.gap + text for word, text in zip(words, texts, strict=True))

    for verb in verbs:
        forms = inflection.conjugated(verb.target, leg.target)
        attention = weights[:, [start < verb.end and verb.start < end for start, end in origins]].sum(1)
        most = max(attention[free], default=0)
        places = [n for n in free if attention[n] >= RIVAL * most]
        if own := [n for n in places if words[n].text.lower() in forms]:
            free.remove(own[0])
            continue
        if most < SURE:
            rendering.warnings.append(TranslationWarning("fallback", f"the place of “{verb.target}” is a guess"))
        if trials := [(n, casing.like(form, words[n].text, form)) for n in places for form in forms]:
            scores = yield from leg.likelihoods(prompt.text, [written(*each) for each in trials])
            place, form = trials[scores.index(max(scores))]
            words[place].text = form
            free.remove(place)
