"""Sums up each segment's sentences for a file's writer."""

from collections.abc import Sequence
from operator import itemgetter

from heedful.formats.appraisal import Appraisal, Appraised, Standing
from heedful.translation.pipeline.segment import Translated


def appraised(segments: Sequence[Translated]) -> Appraised:
    return Appraised((each.parts for each in segments), lambda index: appraisal_of(segments[index]))


def appraisal_of(done: Translated) -> Appraisal:
    matches = dict.fromkeys(match for each in done.matches for match in each)
    confidence = min((sentence.confidence for sentence in done.sentences), default=1.0)
    standing: Standing = "machine"
    if done.sentences and all(sentence.origin == "memory" for sentence in done.sentences):
        standing = "exact" if confidence == 1 else "carried"
    warnings = list(dict.fromkeys(warning.message for warning in done.warnings))
    return Appraisal(standing, confidence, warnings, sorted(matches, key=itemgetter(2), reverse=True))
