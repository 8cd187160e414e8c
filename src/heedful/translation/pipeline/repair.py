"""The chosen draft made whole: its letters, its case, its spans and its edges."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from heedful.core.arrays import Span
from heedful.core.language_rules import LanguageRules
from heedful.core.results import TranslationWarning
from heedful.decoding.runner import Job
from heedful.text import casing, checks, letters, loops, scripts, typography, units
from heedful.text.glossary import Term
from heedful.text.masking import MASK
from heedful.translation.confidence import confidence_in
from heedful.translation.leg import Leg
from heedful.translation.pipeline.draft import Draft
from heedful.translation.pipeline.rendering import Rendering, Word, spelt

MOST_GAPS = 12  # unknown tokens in one sentence that are worth working out


def repaired(draft: Draft, sentence: str, shouted: Sequence[Span], leg: Leg, is_whole: bool) -> Job[Rendering]:
    warnings = draft.warnings()
    while "loop" in draft.faults and (loop := loops.loop_in(draft.prompt.text, spelt(draft.words))):
        draft.rewrite(loop.start, loop.end, "")
    if "(" in draft.attempt.text and (gloss := checks.added_gloss(draft.prompt.text, spelt(draft.words))):
        draft.rewrite(*gloss, "")
    if "unit" in draft.faults:
        warnings += _restore_units(draft, leg)
    if letters.UNKNOWN in draft.attempt.text:
        warnings += yield from _recover_letters(draft, leg)
    has_ordinals = leg.target_rules.has_ordinal_marks or "º" in sentence or "ª" in sentence
    if has_ordinals and typography.PLAIN_ORDINAL.search(draft.attempt.text):
        for place, mark in typography.lost_ordinals(spelt(draft.words), sentence):
            draft.rewrite(place, place + 1, mark)
    if shouted:
        _restore_capitals(draft, sentence, shouted, leg.target_rules)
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
        confidence=confidence_in(draft.prompt.text, draft.attempt.text, draft.attempt.score, draft.attempt.tokens, leg),
    )


def _restore_units(draft: Draft, leg: Leg) -> list[TranslationWarning]:
    warnings, text = [], spelt(draft.words)
    for change in reversed(units.compare(draft.prompt.text, text, leg.source, leg.target).changes):
        start, end = change.written.start, change.written.end
        if cure := change.cure(leg.target):
            touches_number = text[start - 1 : start].isdigit() and cure[0].isalpha() and not scripts.has_wide(cure)
            draft.rewrite(start, end, " " * touches_number + cure)
        else:
            warnings.append(TranslationWarning("unit", str(change)))
    return list(dict.fromkeys(reversed(warnings)))


def _restore_capitals(draft: Draft, sentence: str, shouted: Sequence[Span], rules: LanguageRules) -> None:
    """On the words that came mostly from those in capitals."""
    words = draft.words
    if shouted[0] != (0, len(sentence)):
        inside = [any(start <= a < end for start, end in shouted) for a, _ in draft.prompt.origins]
        leaning = (draft.weights * np.where(inside, 1, -1)).sum(1)
        words = [word for word, lean in zip(words, leaning, strict=True) if lean > 0]
    for word in words:
        word.text = casing.upper(word.text, rules)


def _recover_letters(draft: Draft, leg: Leg) -> Job[list[TranslationWarning]]:
    """The model cannot write Ö, but it knows that "öl" and "Ol" are likelier than "äl" and "Al"."""
    source, rules, gaps, lost = draft.prompt.text, leg.target_rules, 0, False
    for index, word in enumerate(draft.words):
        if letters.UNKNOWN in word.text:
            word.text = letters.copied(word.text, source.split()) or word.text
        while (place := word.text.find(letters.UNKNOWN)) >= 0:
            before, after, gaps = word.text[:place], word.text[place + 1 :], gaps + 1
            opens = not index or draft.words[index - 1].text in '«“"(:.–—-'
            alphabet = rules.letters if any(map(str.isalpha, word.text)) else rules.letter_words * opens
            options = letters.candidates(word.text, place, alphabet, leg.writes)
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
    _match_ending(draft, sentence.rstrip(typography.SPARE), leg.target_rules)
    if not (words := draft.words):
        return
    words[0].gap = ""
    first = words[0].text
    # Where nouns have a capital, only a short word is lowered, and only inside a sentence.
    may_lower = not leg.target_rules.has_capital_nouns or (not is_whole and len(first) <= 5)
    may_lower &= first not in leg.target_rules.capital_words
    if sentence[0].islower() and may_lower and first.istitle() and first not in sentence:
        words[0].text = first.lower()
    if "…" in sentence and "..." not in sentence:  # a tokenizer turns it into three full stops
        while (place := spelt(draft.words).find("...")) >= 0:
            draft.rewrite(place, place + 3, "…")
        words = draft.words
    if typography.has_marks(sentence):
        _restore_marks(words, typography.restored(spelt(words), sentence, leg.knows))
    if ". " in sentence:  # a quotation holds several sentences, and the model may run them together
        for before, stop, word in zip(words, words[1:], words[2:], strict=False):
            is_joint = stop.text == "." and len(before.text) > 2 and before.text.islower() and word.text.istitle()
            if is_joint and not word.gap and f".{word.text}" not in sentence:
                word.gap = " "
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


def _restore_marks(words: Sequence[Word], marks: dict[int, str]) -> None:
    end = 0
    for word in words:
        end += len(word.gap + word.text)
        if len(word.text) == 1 and word.term is None:
            word.text = marks.get(end - 1, word.text)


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
    if len(words) > 1 and last.text in (*scripts.FULL_STOPS, ":", ",") and is_open and not is_ordinal:
        draft.keep(list(range(len(words) - 1)))
    elif lost_its_stop and last.text not in (*scripts.FULL_STOPS, *"!?！？؟"):
        last.text += rules.punctuation.get(".", ".") if last.item is None else ""
    elif not rules.has_spaces and last.text in rules.punctuation and scripts.has_wide(spelt(words)):
        is_ellipsis = spelt(words).endswith("..")
        last.text = last.text if is_ellipsis else rules.punctuation[last.text]  # which holds the space after it
