"""One hypothesis, with what is wrong with it, and the repairs of last resort."""

import re
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from operator import contains

import numpy as np

from heedful.core.arrays import Floats, Span
from heedful.core.results import TranslationWarning
from heedful.text import casing, checks, inflection, loops, numbers, scripts, units
from heedful.text.glossary import Term
from heedful.text.masking import MASK, Count
from heedful.translation.leg import Attempt, Leg
from heedful.translation.pipeline.prompt import Prompt
from heedful.translation.pipeline.rendering import Alignment, Word, cut_into_words

GRAVE_OMISSION = checks.OMISSION_THRESHOLD + 0.08  # below this a second try is more often a loss than a gain
# Of two drafts, the one whose faults weigh less is kept.
GRAVITY = {
    "span": 3,
    "term": 3,
    "count": 3,
    "order": 1,
    "loop": 5,
    "length_limit": 5,
    "untranslated": 4,
    "addition": 2,
    "number": 2,
    "unit": 2,
    "omission": 2,
}


class Draft:
    def __init__(self, attempt: Attempt, prompt: Prompt, ordered: Collection[int], leg: Leg) -> None:
        self.attempt, self.prompt, self._language = attempt, prompt, leg.target
        self.words = cut_into_words(attempt.text, prompt.letter)
        self.faults: dict[str, str] = {}
        self.omission = 0.0
        self._spans: list[Span] = []  # of the words, if they are not cut as usual
        if prompt.count:
            self._find_count(prompt.count)
        self._check_spans(ordered)
        self._check_meaning(leg)

    @cached_property
    def weights(self) -> Floats:
        """[words, the prompt's words]. Whatever adds or drops a word does the same here."""
        return self.attempt.weigh(self.prompt.words, self._spans or self.prompt.spans_in(self.attempt.text))

    def align(self) -> Alignment:
        return Alignment(self.prompt.origins, self.weights)

    @property
    def gravity(self) -> float:
        return sum(GRAVITY[kind] for kind in self.faults) + max(0, self.omission - checks.OMISSION_THRESHOLD) * 10

    @property
    def is_faulty(self) -> bool:
        return bool(self.faults.keys() - {"omission"}) or self.omission > GRAVE_OMISSION

    def _find_count(self, count: Count) -> None:
        """The number becomes one word with its stand-in's name, however it is written."""
        prompt, text = self.prompt, self.attempt.text
        if len(found := numbers.spans_of(count.number, text)) != 1:
            self.faults["count"] = ""
            return
        (start, end), name = found[0], prompt.names[count.place]
        before, after = text[:start], text[end:]
        word = Word(before[len(before.rstrip()) :], name)
        self.words = [*cut_into_words(before, prompt.letter), word, *cut_into_words(after, prompt.letter)]
        self._spans = [*prompt.spans_in(before), (start, end), *((end + a, end + b) for a, b in prompt.spans_in(after))]

    def _check_spans(self, ordered: Collection[int]) -> None:
        prompt = self.prompt
        if prompt.stand_ins:
            written = [word.text for word in self.words if self._is_stand_in(word)]
            if sorted(written) != sorted(prompt.stand_ins):
                self.faults["span"] = ""
            places = [p for text in written if isinstance(p := prompt.stand_ins.get(text), int) and p in ordered]
            if places != sorted(places):
                self.faults["order"] = ""
        if prompt.inline_terms:
            found, wanted = (
                Counter(term.target.casefold() for term in terms)
                for terms in (self._uses().values(), prompt.inline_terms)
            )
            if found != wanted:
                self.faults["term"] = ""

    def _is_stand_in(self, word: Word) -> bool:
        letter = next(iter(self.prompt.stand_ins), "").rstrip("0123456789")
        return bool(letter) and word.text.startswith(letter) and word.text[len(letter) :].isdecimal()

    def _uses(self) -> dict[int, Term]:
        """Where each inline term begins. A form that the model inflected counts for one that is missing otherwise."""
        terms, uses = self.prompt.inline_terms, dict[int, Term]()
        for language in ("", self._language):
            forms = [inflection.dictionary_forms(word.text, language) for word in self.words]
            found = Counter(term.target.casefold() for term in uses.values())
            missing = Counter(term.target.casefold() for term in terms) - found
            for term in (term for term in terms if term.target.casefold() in missing):
                for spelling in filter(None, [term.target, term.cue]):
                    wanted = list(map(inflection.folded, self.prompt.words_in(spelling)))
                    for first in range(len(forms) - len(wanted) + 1):
                        if all(map(contains, forms[first : first + len(wanted)], wanted)):
                            uses.setdefault(first, term)
        return uses

    def _respell(self, first: int, term: Term) -> None:
        """As the glossary spells it, with the model's ending. The sentence's first word keeps its capital."""
        spelt = self.prompt.words_in(term.target)
        words = self.words[first : first + len(spelt)]
        is_cue = [word.text.casefold() for word in words] == self.prompt.words_in(term.cue.casefold())
        for word, text in zip(words, spelt, strict=True):
            if is_cue or word.text.casefold() == text.casefold():
                new = text
            else:
                new = text + word.text[len(text) :] if word.text.lower().startswith(text.lower()) else word.text
            word.text = (
                casing.capitalised(new) if word is self.words[0] and word.text[0].isupper() and text.islower() else new
            )

    def _check_meaning(self, leg: Leg) -> None:
        source, target = self.prompt.text, self.attempt.text
        if self.attempt.cut:
            self.faults["length_limit"] = f"it reached the limit of {self.attempt.tokens} tokens, and may be incomplete"
        if loop := loops.loop_in(source, target):
            message = f"the model kept repeating “{loop.phrase}”, and that was cut short"
            self.faults["loop"] = "" if loop.is_echo else message
        changes, self.has_lost_a_unit = units.compare(source, target, leg.source, leg.target)
        if changes:
            self.faults["unit"] = ""  # the repair warns of what it cannot mend
        if changed := numbers.changed_numbers(source, target):
            self.faults["number"] = f"{', '.join(changed)} is not in the translation"
        if checks.is_untranslated(source, target):
            self.faults["untranslated"] = "the text seems to be left untranslated"
        if "loop" not in self.faults and not self.attempt.cut and checks.is_padded(source, target, leg.ratio):
            self.faults["addition"] = "the translation seems to say more than the source"
        if checks.may_omit(source, target, self.attempt.received, leg.ratio):
            words, written = self.prompt.words_in(source), [word.text for word in self.words]
            if sum(checks.word_sizes(words)) >= checks.FEWEST_WORDS:
                self.omission = checks.omission_score(*checks.omission_signs(self.weights, words, written, leg.ratio))
        if not any(any(map(str.isalnum, word.text)) and not self._is_stand_in(word) for word in self.words):
            self.omission = 1.0
        if self.omission > checks.OMISSION_THRESHOLD:
            self.faults["omission"] = "part of the source seems to be missing"

    def warnings(self) -> list[TranslationWarning]:
        return [TranslationWarning(kind, message) for kind, message in self.faults.items() if message]

    def keep(self, indices: list[int]) -> None:
        if len(indices) < len(self.words):
            self.words, self.weights = [self.words[index] for index in indices], self.weights[indices]

    def rewrite(self, first: int, last: int, text: str) -> None:
        """Those characters of the words as they are spelt now. The word in which they begin takes the text."""
        place = 0
        for word in self.words:
            start = place + len(word.gap)
            place = start + len(word.text)
            new = text if start <= first < place else ""
            word.text = word.text[: max(0, first - start)] + new + word.text[max(0, last - start) :]
        self.keep([index for index, word in enumerate(self.words) if word.text])

    def settle_spans(self) -> list[int | Term]:
        """Afterwards each item and term stands exactly once. Gives those whose place is a guess."""
        prompt, guessed = self.prompt, list[int | Term]()
        if not (prompt.stand_ins or prompt.inline_terms):
            return guessed
        names = prompt.words_in(prompt.text)
        for first, term in self._uses().items() if prompt.inline_terms else ():
            self._respell(first, term)
        chosen: dict[str, Word] = {}
        for name in prompt.stand_ins:
            uses = [index for index, word in enumerate(self.words) if word.text == name]
            if len(uses) > 1:
                uses = [uses[self.weights[uses, names.index(name)].argmax()]]
                guessed.append(prompt.stand_ins[name])
            if uses:
                chosen[name] = self.words[uses[0]]
        self.keep([n for n, w in enumerate(self.words) if not self._is_stand_in(w) or w is chosen.get(w.text)])
        for name, what in prompt.stand_ins.items():
            if name not in chosen:
                chosen[name] = self._insert(names.index(name))
                guessed.append(what)
            if isinstance(what, Term):
                chosen[name].text, chosen[name].term = what.target, what
            else:
                chosen[name].text, chosen[name].item = MASK, what
        return guessed

    def _insert(self, source: int) -> Word:
        """Where it best divides the words that came from before it from those that came from after."""
        leaning = self.weights[:, :source].sum(1) - self.weights[:, source + 1 :].sum(1)
        place = int(np.concatenate([[0], np.cumsum(leaning)]).argmax())
        is_last = source == len(self.prompt.words) - 1
        if is_last or source == 0:
            place = len(self.words) if is_last else 0
        elif place == len(self.words) and place and not all(map(scripts.is_in_word, self.words[-1].text)):
            place -= 1  # before the full stop
        is_spaced = not any(scripts.has_wide(each.text) for each in self.words[max(0, place - 1) : place + 1])
        word = Word(" " if place and is_spaced else "", "")
        if is_spaced and place < len(self.words) and re.match(rf"\w|{MASK}", self.words[place].text):
            self.words[place].gap = self.words[place].gap or " "
        self.words.insert(place, word)
        self.weights = np.insert(self.weights, place, np.arange(self.weights.shape[1]) == source, axis=0)
        return word
