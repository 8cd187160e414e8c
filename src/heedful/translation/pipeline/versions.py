"""The n best translations of a short text, each with its tags in place. A sentence's `n_best` has none."""

from heedful.core.results import Sentence
from heedful.decoding.runner import Job
from heedful.text.masking import mask
from heedful.text.parts import as_string
from heedful.translation.pipeline.apostrophes import settle_apostrophes
from heedful.translation.pipeline.assembly import as_sentence, assemble, settle_order
from heedful.translation.pipeline.rendering import Stretch
from heedful.translation.pipeline.sentence import find_sentences, translate_sentence
from heedful.translation.routing import Route


def versions(text: str, route: Route) -> Job[dict[str, list[Sentence]]]:
    """Each with its sentences, best first."""
    masked = mask([text], route.knows, route.is_common)
    found = yield (translate_sentence(masked, *span, route) for span in find_sentences(masked, route, False))
    stretches = [stretch for each in found for stretch in each]
    settle_order(masked, stretches, may_renumber=False)
    settle_apostrophes(masked, stretches)
    written: dict[str, list[Sentence]] = {}
    for rank in range(route.n_best):
        chosen = [_at_rank(stretch, rank) for stretch in stretches]
        sentences = [as_sentence(masked, stretch, route.links) for stretch in chosen]
        written.setdefault(as_string(assemble(masked, chosen)[0]), sentences)
    return written


def _at_rank(stretch: Stretch, rank: int) -> Stretch:
    """The best, where there are fewer."""
    others = stretch.rendering.others
    return stretch._replace(rendering=others[rank - 1]) if 0 < rank <= len(others) else stretch
