"""The chosen draft made whole: its letters, its case, its spans and its edges."""

import re
from itertools import pairwise

from heedful.core.language_rules import LanguageRules
from heedful.core.results import TranslationWarning
from heedful.decoding.runner import Job
from heedful.text import casing, letters, scripts
from heedful.text.glossary import Term
from heedful.text.masking import MASK
from heedful.translation.leg import Leg
from heedful.translation.pipeline.draft import Draft
from heedful.translation.pipeline.rendering import Rendering, Word, spelt

MOST_GAPS = 12  # unknown tokens in one sentence that are worth working out


def repaired(draft: Draft, sentence: str, leg: Leg, is_whole: bool) -> Job[Rendering]:
    warnings = draft.warnings()
    draft.cut_loops()
    if letters.UNKNOWN in draft.attempt.text:
        warnings += yield from _recover_letters(draft, leg)
    if casing.is_shouted(sentence, leg.is_common):
        for word in draft.words:
            word.text = word.text.upper()
    guessed = draft.settle_spans()
    for term in guessed:
        if isinstance(term, Term):
            warnings.append(TranslationWarning("fallback", f"the place of “{term.target}” is a guess"))
    _match_edges(draft, sentence, leg, is_whole)
    return Rendering(
        draft.words,
        draft.align,
        draft.attempt.score,
        draft.attempt.tokens,
        draft.gravity,
        warnings,
        [place for place in guessed if isinstance(place, int)],
        wants_splitting=draft.is_faulty and bool(draft.faults.keys() & {"number", "omission", "loop", "span"}),
    )


def _recover_letters(draft: Draft, leg: Leg) -> Job[list[TranslationWarning]]:
    """The model cannot write Ö, but it knows that "öl" and "Ol" are likelier than "äl" and "Al"."""
    source, rules, gaps, lost = draft.prompt.text, leg.target_rules, 0, False
    for index, word in enumerate(draft.words):
        if letters.UNKNOWN in word.text:
            word.text = letters.copied(word.text, source.split()) or word.text
        while (place := word.text.find(letters.UNKNOWN)) >= 0:
            before, after, gaps = word.text[:place], word.text[place + 1 :], gaps + 1
            is_word = any(map(str.isalpha, word.text)) or (rules.may_open_with_a_letter and not index)  # À is a word
            options = letters.candidates(word.text, place, rules.letters, leg.writes) if is_word else {}
            letter = next(iter(options), "")
            if len(options) > 1 and gaps <= MOST_GAPS:
                lead, rest = spelt(draft.words[:index]) + word.gap + before, after.replace(letters.UNKNOWN, "")
                trials = [lead + near + rest for spellings in options.values() for near in spellings]
                scores = iter((yield from leg.likelihoods(source, trials)))
                means = {each: sum(next(scores) for _ in near) / len(near) for each, near in options.items()}
                letter = max(means, key=lambda each: means[each])
            if (
                letter
                and index
                and not rules.has_capital_nouns
                and not after.isupper()
                and not leg.writes(letter.lower())
            ):
                letter = letter.lower()  # where the model lacks both forms, the small one is likelier inside a sentence
            word.text, lost = before + letter + after, lost or not letter or gaps > MOST_GAPS
    draft.keep([index for index, word in enumerate(draft.words) if word.text])
    message = "a character that the model cannot write may be wrong or missing"
    return [TranslationWarning("unknown_target", message)] if lost else []


def _match_edges(draft: Draft, sentence: str, leg: Leg, is_whole: bool) -> None:
    """The translation begins and ends as the source does, and a span stays attached where it was."""
    _match_ending(draft, sentence, leg.target_rules)
    if not (words := draft.words):
        return
    words[0].gap = ""
    first = words[0].text
    # Where nouns have a capital, only a short word is lowered, and only inside a sentence.
    may_lower = not leg.target_rules.has_capital_nouns or (not is_whole and len(first) <= 5)
    if sentence[0].islower() and may_lower and first.istitle() and first not in sentence:
        words[0].text = first.lower()
    if "\xa0" in sentence:  # a no-break space stays beside a word that came through, as in 10 km
        bound = re.findall(r"(\w*)\xa0(?=(\w*))", sentence)
        for before, word in pairwise(words):
            if word.gap == " " and any(before.text == first or word.text == second for first, second in bound):
                word.gap = "\xa0"
    for index, word in enumerate(words):
        if word.item is not None and not _is_count(word, draft):
            if _binds(sentence[word.item - 1 : word.item]) and index and words[index - 1].text[-1:].isalnum():
                word.gap = ""
            for after in words[index + 1 : index + 2]:
                if _binds(sentence[word.item + 1 : word.item + 2]) and after.text[0].isalnum():
                    after.gap = ""


def _is_count(word: Word, draft: Draft) -> bool:
    """The model read a number there, so it knew what may touch it."""
    return draft.prompt.count is not None and word.item == draft.prompt.count.place


def _binds(character: str) -> bool:
    """As the px of %dpx does. In scripts without case, whole words and particles touch a span too."""
    return character.isdigit() or character.islower() or character.isupper()


def _match_ending(draft: Draft, sentence: str, rules: LanguageRules) -> None:
    if not (words := draft.words):
        return
    last = words[-1]
    # Thai and Lao end a whole sentence with no mark.
    is_open = (scripts.is_in_word(sentence[-1]) or sentence[-1] == MASK) and not scripts.has_thai_or_lao(sentence)
    lost_its_stop = sentence.endswith(scripts.FULL_STOPS) and not draft.prompt.text.endswith(scripts.FULL_STOPS)
    is_ordinal = len(words) > 1 and _is_count(words[-2], draft) and sentence[-1] != MASK  # German writes 1st as 1.
    if len(words) > 1 and last.text in scripts.FULL_STOPS and is_open and not is_ordinal:
        draft.keep(list(range(len(words) - 1)))
    elif lost_its_stop and last.text not in (*scripts.FULL_STOPS, *"!?！？؟"):
        last.text += rules.punctuation.get(".", ".") if last.item is None else ""
    elif not rules.has_spaces and last.text in rules.punctuation and scripts.has_wide(spelt(words)):
        is_ellipsis = spelt(words).endswith("..")
        last.text = last.text if is_ellipsis else rules.punctuation[last.text]  # which holds the space after it
