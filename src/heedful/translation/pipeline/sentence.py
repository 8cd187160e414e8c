"""One sentence: translate it, try again while that may help, and repair what is left."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from heedful.core.arrays import Floats, Span
from heedful.core.results import TranslationWarning
from heedful.decoding.runner import Job
from heedful.text import casing, checks, letters
from heedful.text.glossary import Term
from heedful.text.masking import MASK
from heedful.translation.pipeline.draft import Draft
from heedful.translation.pipeline.model import Model
from heedful.translation.pipeline.prompt import Prompt, Word, build_prompt, spelt

WIDER_SEARCH = 6  # hypotheses to choose from on a second try
GRAVE_OMISSION = checks.OMISSION_THRESHOLD + 0.08  # below this a second try is more often a loss than a gain
DOUBT = 1.5  # gravity for each unit of score, so that a fault is not traded for nonsense
MOST_GAPS = 12  # unknown tokens in one sentence that are worth working out


@dataclass
class Rendering:
    """A stretch of the source and its translation. Places count from the stretch's start."""

    words: list[Word]
    origins: list[Span]  # the source's words
    weights: Floats  # [words, origins]
    score: float = 0.0
    tokens: int = 0
    gravity: float = 0.0
    warnings: list[TranslationWarning] = field(default_factory=list)
    guessed: list[int] = field(default_factory=list)  # items that were placed by fallback
    wants_splitting: bool = False
    others: list["Rendering"] = field(default_factory=list)  # the rest of the n best


def translate_sentence(sentence: str, ordered: Collection[int], model: Model, *, whole: bool) -> Job[Rendering]:
    """`ordered` has the places of the items that must keep their order. A clause is not `whole`."""
    terms = model.glossary.find(sentence)
    unwritable = [
        term for term in terms if not all(model.knows(c) and model.writes(c) for c in term.target if c != " ")
    ]
    drafts: list[Draft] = []
    for prompt, count in _tries(_in_usual_case(sentence, model), terms, unwritable, drafts):
        drafts += [
            Draft(attempt, prompt, ordered, model) for attempt in (yield from model.attempts(prompt.text, count))
        ]
    # The model's first choice stands unless a fault speaks against it.
    usable = [draft for draft in drafts if "term" not in draft.faults]
    best = (
        min(usable, key=lambda draft: draft.gravity - DOUBT * draft.attempt.score)
        if _is_faulty(drafts[0])
        else drafts[0]
    )
    rest = [draft for draft in usable if draft is not best and draft.prompt is best.prompt][: model.n_best - 1]
    renderings = []
    for draft in [best, *rest]:
        renderings.append((yield from _finish(draft, sentence, model, whole)))
    renderings[0].others = renderings[1:]
    return renderings[0]


def _in_usual_case(sentence: str, model: Model) -> str:
    """Unless the model knows only one case."""
    usual = casing.lower(sentence) if casing.is_shouted(sentence, model.is_common) else sentence
    if usual != sentence or casing.is_fragment(sentence):
        usual = casing.capitalised(usual)
    return usual if all(model.knows(new) for old, new in zip(sentence, usual, strict=True) if new != old) else sentence


def _is_faulty(draft: Draft) -> bool:
    return bool(draft.faults.keys() - {"omission"}) or draft.omission > GRAVE_OMISSION


def _tries(
    sentence: str, terms: list[Term], unwritable: list[Term], drafts: list[Draft]
) -> Iterator[tuple[Prompt, int]]:
    """Each try is made only if the drafts so far call for it."""

    def all_have(*kinds: str) -> bool:
        return all(not draft.faults.keys().isdisjoint(kinds) for draft in drafts)

    first = build_prompt(sentence, terms, unwritable, 0, "same")
    yield first, 1
    if _is_faulty(drafts[0]) and drafts[0].faults.keys() != {"length_limit"}:
        yield first, WIDER_SEARCH
    if all(map(_is_faulty, drafts)) and all_have("omission", "untranslated", "loop", "span", "term"):
        # Small models are oddly sensitive to a final full stop.
        ending = "" if sentence.endswith(".") else "." if sentence[-1].isalnum() or sentence[-1] == MASK else None
        if ending is not None:
            yield build_prompt(sentence, terms, unwritable, 0, ending), 1
    if all_have("term"):
        yield build_prompt(sentence, terms, terms, 0, "same"), WIDER_SEARCH
    if all_have("span", "term"):
        yield build_prompt(sentence, terms, terms, 1, "same"), WIDER_SEARCH


def _finish(draft: Draft, sentence: str, model: Model, whole: bool) -> Job[Rendering]:
    warnings = draft.warnings()
    draft.cut_loops()
    if letters.UNKNOWN in draft.attempt.text:
        warnings += yield from _recover_letters(draft, model)
    if casing.is_shouted(sentence, model.is_common):
        for word in draft.words:
            word.text = word.text.upper()
    guessed = draft.settle_spans()
    for term in guessed:
        if isinstance(term, Term):
            warnings.append(TranslationWarning("fallback", f"the place of “{term.target}” is a guess"))
    _match_edges(draft, sentence, model, whole)
    return Rendering(
        draft.words,
        draft.prompt.origins,
        draft.weights,
        draft.attempt.score,
        draft.attempt.tokens,
        draft.gravity,
        warnings,
        [place for place in guessed if isinstance(place, int)],
        wants_splitting=_is_faulty(draft) and bool(draft.faults.keys() & {"number", "omission", "loop", "span"}),
    )


def _recover_letters(draft: Draft, model: Model) -> Job[list[TranslationWarning]]:
    """The model cannot write Ö, but it knows that "öl" and "Ol" are likelier than "äl" and "Al"."""
    source, gaps, lost = draft.prompt.text, 0, False
    for index, word in enumerate(draft.words):
        if letters.UNKNOWN in word.text:
            word.text = letters.copied(word.text, source.split()) or word.text
        while (place := word.text.find(letters.UNKNOWN)) >= 0:
            before, after, gaps = word.text[:place], word.text[place + 1 :], gaps + 1
            is_word = any(map(str.isalpha, word.text)) or (model.target == "fr" and not index)  # À is a word
            options = letters.candidates(word.text, place, model.target, model.writes) if is_word else {}
            letter = next(iter(options), "")
            if len(options) > 1 and gaps <= MOST_GAPS:
                lead, rest = spelt(draft.words[:index]) + word.gap + before, after.replace(letters.UNKNOWN, "")
                trials = [lead + near + rest for spellings in options.values() for near in spellings]
                scores = iter((yield from model.scores(source, trials)))
                means = {each: sum(next(scores) for _ in near) / len(near) for each, near in options.items()}
                letter = max(means, key=lambda each: means[each])
            if letter and index and model.target != "de" and not after.isupper() and not model.writes(letter.lower()):
                letter = letter.lower()  # where the model lacks both forms, the small one is likelier inside a sentence
            word.text, lost = before + letter + after, lost or not letter or gaps > MOST_GAPS
    draft.keep([index for index, word in enumerate(draft.words) if word.text])
    return [
        TranslationWarning("unknown_target", "a character that the model cannot write may be wrong or missing")
    ] * lost


def _match_edges(draft: Draft, sentence: str, model: Model, whole: bool) -> None:
    """The translation begins and ends as the source does, and a span stays attached where it was."""
    words = draft.words
    if len(words) > 1 and words[-1].text == "." and (sentence[-1].isalnum() or sentence[-1] == MASK):
        draft.keep(list(range(len(words) - 1)))
    elif words and sentence.endswith(".") and not draft.prompt.text.endswith(".") and words[-1].text not in ".!?。":
        words[-1].text += "." * (words[-1].item is None)
    if not (words := draft.words):
        return
    words[0].gap = ""
    first = words[0].text
    # German writes its nouns with a capital, so there only a short word is lowered, and only inside a sentence.
    may_lower = model.target != "de" or (not whole and len(first) <= 5)
    if sentence[0].islower() and may_lower and first.istitle() and first not in sentence:
        words[0].text = first.lower()
    if "\xa0" in sentence:  # a no-break space stays beside a word that came through, as in 10 km
        bound = re.findall(r"(\w*)\xa0(?=(\w*))", sentence)
        for before, word in pairwise(words):
            if word.gap == " " and any(before.text == first or word.text == second for first, second in bound):
                word.gap = "\xa0"
    for index, word in enumerate(words):
        if word.item is not None:
            if sentence[word.item - 1 : word.item].isalnum() and index and words[index - 1].text[-1:].isalnum():
                word.gap = ""
            if (
                sentence[word.item + 1 : word.item + 2].isalnum()
                and words[index + 1 :][:1]
                and words[index + 1].text[0].isalnum()
            ):
                words[index + 1].gap = ""
