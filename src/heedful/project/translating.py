"""The only part that needs a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from heedful.core.errors import UntranslatableError
from heedful.core.languages import plain
from heedful.formats.appraisal import Appraisal
from heedful.project.config import Config
from heedful.text.bitext import Unit, code
from heedful.text.parts import Parts, Segment, Tag


class Wanted(NamedTuple):
    segment: Segment
    place: str


class Result(NamedTuple):
    parts: Parts
    warnings: Sequence[str] = ()
    appraisal: Appraisal | None = None  # for a file that can say where a translation came from
    error: str = ""  # which fails its file, and no other


Translate = Callable[[Config, str, Sequence[Wanted], Sequence[Unit]], Iterable[Result]]  # into a language, with memory


def translate(config: Config, language: str, wanted: Sequence[Wanted], corrections: Sequence[Unit]) -> Iterator[Result]:
    from heedful.decoding.runner import Job, in_order
    from heedful.translation.pipeline.appraising import appraisal_of
    from heedful.translation.pipeline.segment import translate_segment
    from heedful.translation.translator import Translator

    model = config.models.get(plain(language))
    translator = Translator.load(
        config.root / model if model and (config.root / model).exists() else model,
        source=config.source,
        target=language,
        glossary=terms_of(config, language) or None,
        memory=[*map(config.inside, config.memory), *corrections] or None,
    )
    translator.holdings.insists = False  # a memory may be for only some of the targets
    route = translator.guide({}).given()

    def job(each: Wanted) -> Job[Result]:
        try:
            done = yield from translate_segment(each.segment, route)
        except UntranslatableError as error:
            return Result((), error=f"{each.place}: {error}")
        appraisal = appraisal_of(done)
        if appraisal.standing == "exact" and not all(place for *_, place in appraisal.matches):
            appraisal.standing = "carried"  # from another entry, where the same words may have had another sense
        return Result(done.parts, list(appraisal.warnings), appraisal)

    return in_order(map(job, wanted))


def terms_of(config: Config, language: str) -> dict[str, str]:
    """The glossary may be for only some of the targets, but not for none."""
    from heedful.formats.corpora.glossary import read_glossary
    from heedful.formats.corpora.pairs import NoSuchPair

    if not config.glossary:
        return {}
    for each in sorted(config.targets, key=lambda target: target != language):
        with suppress(NoSuchPair):
            terms = read_glossary(config.inside(config.glossary), config.source, each)
            return terms if each == language else {}
    raise config.error(f"{config.glossary} has no terms from {config.source} into any target. Check its languages")


def unit_of(source: Segment, translation: Parts) -> Unit:
    """As a memory keeps it: with a code for each piece of markup, named alike on both sides."""
    names: dict[str, str] = {}

    def coded(parts: Parts) -> Iterator[str]:
        opened: list[str] = []
        for part in parts:
            if isinstance(part, str) or not _is_markup(part):
                yield part if isinstance(part, str) else part.raw
            elif part.role == "close":
                yield code("close", opened.pop() if opened else "")
            else:
                name = names.setdefault(part.raw, str(len(names)))
                opened += [name] if part.role == "open" else []
                yield code("open" if part.role == "open" else "atom", name)

    return Unit(source.marked or "".join(coded(source.parts)), "".join(coded(translation)), source.key)


def _is_markup(tag: Tag) -> bool:
    return bool(tag.raw) and (tag.role != "atom" or tag.raw.startswith("<") or bool(tag.key))
