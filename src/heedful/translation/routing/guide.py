"""One call's options, and the route that each of its texts takes under them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heedful.core.errors import HeedfulError
from heedful.core.languages import base_language, check_code, english_name, fitting_pairs, is_same
from heedful.core.results import TranslationWarning
from heedful.core.threads import ReadAhead
from heedful.text.detection import detect, relatives
from heedful.text.glossary import Glossary
from heedful.translation.calibration import is_calibrated, ratio_of, readings_of
from heedful.translation.leg import Leg
from heedful.translation.options import AUTO, search_settings
from heedful.translation.routing.route import LegsOnDemand, Route
from heedful.translation.routing.router import PIVOT, Offer, Router

if TYPE_CHECKING:
    from heedful.translation.memory.holdings import Memories

SAMPLE = 3000  # characters that a whole input's language is judged by
PATIENCE = 0.05  # seconds that a stream's first lines wait for more, to be judged with them


class Guide:
    """If it `insists`, an input in a language that has no model is an error, and not just a warning."""

    def __init__(
        self, router: Router, chosen: dict[str, Any], *, insists: bool = True, memories: "Memories | None" = None
    ) -> None:
        self._router, self._chosen, self._insists, self._memories = router, chosen, insists, memories
        self.target: str | None = check_code(chosen["target"]) if "target" in chosen else None
        self.is_auto = chosen.get("source") == AUTO
        self._source: str | None = None if self.is_auto else chosen.get("source")
        self._routes: dict[str | None, Route] = {}
        self._found: dict[str | None, Route] = {}
        self._glossary: Glossary | None = None

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """As they were asked for."""
        return self._chosen.get("source"), self._chosen.get("target")

    @property
    def must_detect(self) -> bool:
        """Not if the caller has named the source, nor if the model takes only one."""
        if self._source:
            return False
        if self._router.library or self.is_auto:
            return True
        return len({pair.source for pair in fitting_pairs(self._router.named_pairs, None, self.target)}) > 1

    @property
    def is_ready(self) -> bool:
        """Whether `given` would answer at once."""
        pair = self._source, self.target
        if not (self._router.is_loaded(*pair) and all(is_calibrated(*offer) for offer in self._router.find(*pair))):
            return False
        return not self._memories or self._memories.are_open(*self._ends(self._source))

    def loaded(self) -> Route:
        """Like `given`, and with nothing left for the first text to wait for."""
        route = self.given()
        legs = list(route.legs)
        if route.memory:
            from heedful.translation.memory.states import states_of

            for index in route.memory.indexes:
                states_of(index, legs)
        return route

    def given(self) -> Route:
        """By the options alone."""
        return self._route(self._source)

    def whole(self, texts: Iterable[str]) -> Route:
        """For an input that is all in one language."""
        return self.found(detect(_sample(texts))) if self.must_detect else self.given()

    def each(self, text: str, in_doubt: str | None = None) -> Route:
        """For a line among lines in any languages."""
        return self.found(detect(text[:SAMPLE]) or in_doubt)

    def lead(self, texts: Iterable[str]) -> Iterator[tuple[Route, str]]:
        """A stream's texts with their routes. Its first lines that are clear settle the language of the rest."""
        if self.is_auto:
            yield from ((self.each(text if isinstance(text, str) else ""), text) for text in texts)
            return
        route = None if self.must_detect else self.given()
        with closing(ReadAhead(texts, on_a_thread=route is None)) as upcoming:
            while route is None and (burst := upcoming.burst(SAMPLE, PATIENCE)):
                language = detect(_sample(burst))
                route = self.found(language) if language else None
                yield from ((self.found(language), text) for text in burst)
            while route is not None and (burst := upcoming.burst(0, 0)):
                yield route, burst[0]

    def found(self, language: str | None) -> Route:
        """For a language that was detected, and not asked for. None is doubt."""
        if language not in self._found:
            self._found.setdefault(language, self._route_if_any(language))  # of two threads, the first wins
        return self._found[language]

    def clue_to(self, route: Route) -> str | None:
        """What another process needs to find the same route `by`."""
        return next((language for language, found in self._found.copy().items() if found is route), None)

    def by(self, clue: str | None) -> Route:
        return self.found(clue) if self.must_detect else self.given()

    def _route_if_any(self, language: str | None) -> Route:
        router, target = self._router, self.target
        is_there_already = bool(target and is_same(language or PIVOT, target))
        if language is None and (not is_there_already or (not router.library and router.serves(None, target))):
            return self._route(None)
        if is_there_already and (router.library or not router.serves(language, target)):
            return self.copying(language)
        assert language is not None
        if served := next((each for each in [language, *relatives(language)] if router.serves(each, target)), None):
            return self._route(served)
        if self.is_auto:
            return self.copying(language, f"it seems to be {english_name(language)}, for which there is no model")
        if router.library and self._insists:
            try:
                return self._route(language)
            except HeedfulError as error:
                guess = f"the text seems to be {english_name(language)} (if it is not, give --from)"
                raise HeedfulError(f"{guess}, and {error}") from None
        return self.found(None)  # where each sentence gets its warning

    def copying(self, language: str | None, why: str = "") -> Route:
        """With no reason given, it is in the target language already."""
        doubt = "" if language else ". If it is not, name its language with --from"
        note = TranslationWarning(
            "untranslated", why or f"taken to be {english_name(language or PIVOT)} already{doubt}"
        )
        return Route([], language or PIVOT, self.target or "", links=self._chosen.get("links", False), note=note)

    def _route(self, asked: str | None) -> Route:
        if asked not in self._routes:
            chosen, (source, target), count = (
                self._chosen,
                self._ends(asked),
                len(self._router.plan(asked, self.target)),
            )
            memory = self._memories.open(source, target, insists=not self.is_auto) if self._memories else None
            load = partial(self._legs, asked, source, target)
            legs: Sequence[Leg] = LegsOnDemand(count, load) if memory else load()
            n_best = chosen.get("n_best", 1) if memory else legs[-1].settings.n_best
            route = Route(legs, source, target, n_best=n_best, links=chosen.get("links", False), memory=memory)
            try:
                self._routes[asked] = replace(route, glossary=self._terms(source, target))
            except HeedfulError as error:
                if not self.is_auto:
                    raise
                self._routes[asked] = replace(route, note=TranslationWarning("fallback", f"no glossary: {error}"))
        return self._routes[asked]

    def _ends(self, asked: str | None) -> tuple[str, str]:
        """The two languages, or "" if neither the caller nor the model says. It loads nothing."""
        first, last = (self._router.plan(asked, self.target)[end] for end in (0, -1))
        source = first.pair.source if isinstance(first, Offer) else first.source
        target = last.pair.target if isinstance(last, Offer) else last.target
        return asked or source or "", self.target or target or ""

    def _legs(self, asked: str | None, source: str, target: str) -> list[Leg]:
        offers = self._router.find(asked, self.target)
        stops = [source, PIVOT, target] if len(offers) > 1 else [source, target]
        return [self._leg(*each) for each in zip(offers, stops, stops[1:], strict=False)]

    def _leg(self, offer: Offer, source: str, target: str) -> Leg:
        chosen, is_raw = self._chosen, self._chosen.get("raw")
        return Leg(
            *offer,
            search_settings(offer.model.checkpoint.search, chosen),
            exact=bool(chosen.get("exact")),
            source=base_language(source),
            target=base_language(target),
            readings=readings_of(offer.model) if chosen.get("links") or not is_raw else (),
            ratio=1.0 if is_raw else ratio_of(*offer),
        )

    def _terms(self, source: str, target: str) -> Glossary:
        terms = self._chosen.get("glossary", {})
        if self._glossary is None or (self.is_auto and not isinstance(terms, Mapping)):
            if not isinstance(terms, Mapping):
                from heedful.formats.corpora.glossary import read_glossary

                terms = read_glossary(Path(terms), source, target)
            self._glossary = Glossary(terms)
        return self._glossary


def _sample(texts: Iterable[str]) -> str:
    sample = ""
    for text in texts:
        if len(sample) >= SAMPLE:
            break
        sample += f"{text[:SAMPLE]}\n" if isinstance(text, str) else ""
    return sample
