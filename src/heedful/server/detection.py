"""Which of the served languages a text is in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from heedful.core.languages import base_language

SAMPLE = 1000  # characters
# A few words look like many languages. A source that can be translated is believed unless it is this much less likely.
BENEFIT_OF_THE_DOUBT = 0.05
FEW_LETTERS = 25  # here one name or loan word decides, so such a source is believed in any case


class Guess(NamedTuple):
    language: str
    confidence: float  # from 0 to 100
    likelier: str = ""  # a language that was passed over, since it cannot be translated


class Detector:
    def __init__(self, languages: Iterable[str]) -> None:
        self._languages = list(dict.fromkeys(map(base_language, languages)))
        self._identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
        self._known = [label for label in self._identifier.labels if base_language(label) in self._languages]
        if self._known:
            self._identifier.set_languages(self._known)

    def rank(self, text: str) -> list[Guess]:
        """Likeliest first. With nothing to go on, the first served language, at no confidence."""
        sample = text.lstrip()[:SAMPLE]
        if not self._known or not any(map(str.isalpha, sample)):
            return [Guess(language, 0.0) for language in self._languages[:1]]
        return [Guess(base_language(label), 100 * float(p)) for label, p in self._identifier.rank(sample)]

    def rank_together(self, texts: Sequence[str]) -> list[Guess]:
        """Each text counts by its length. Only languages that lead in some text, or reach one per cent."""
        shares, leading = defaultdict[str, float](float), set[str]()
        worded = [text for text in texts if any(map(str.isalpha, text))] or texts[:1]
        size = sum(map(len, worded)) or 1
        for text in worded:
            ranking = self.rank(text)
            leading.update(guess.language for guess in ranking[:1])
            for guess in ranking:
                shares[guess.language] += guess.confidence * len(text) / size
        guesses = [Guess(language, share) for language, share in shares.items() if language in leading or share >= 1]
        return sorted(guesses, key=lambda guess: -guess.confidence)

    def choose(self, text: str, sources: Sequence[str]) -> Guess:
        """One of `sources`, unless the text is plainly in another language."""
        ranking = self.rank(text)
        usable = next((guess for guess in ranking if guess.language in sources), None)
        if usable and usable.confidence >= BENEFIT_OF_THE_DOUBT * ranking[0].confidence:
            return usable
        if usable and sum(map(str.isalpha, text[:SAMPLE])) < FEW_LETTERS:
            return usable._replace(likelier=ranking[0].language)
        unseen = [each for each in sources if all(guess.language != each for guess in ranking)]  # it has no way to tell
        return Guess(unseen[0], 0.0) if unseen else ranking[0]
