"""Turns a call's texts and options into jobs, for whoever runs the batch: a Translator, or the server."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from heedful.checkpoints import Checkpoint, open_checkpoint
from heedful.core.errors import UsageError
from heedful.core.languages import Pair, base_language, choose_pair
from heedful.core.results import Token, Translation
from heedful.core.spec import Spec
from heedful.decoding.protocol import Backend, SearchSettings
from heedful.decoding.runner import Job
from heedful.formats.registry import open_document
from heedful.text.glossary import Glossary
from heedful.translation.alignment.offsets import written_spans
from heedful.translation.backends import Runtime
from heedful.translation.calibration import Calibration
from heedful.translation.jobs import Call, Jobs
from heedful.translation.options import Options, default_model, given, search_settings
from heedful.translation.pipeline.bound import BoundModel
from heedful.translation.pipeline.whole import plan_documents, translate_text
from heedful.viewer import Attention

T = TypeVar("T")
Watch = Callable[[Iterable[Any], int], Iterable[Any]]  # wraps that many results, to show progress


class Planner:
    def __init__(self, checkpoint: Checkpoint, spec: Spec, backend: Backend, defaults: Options) -> None:
        self.checkpoint, self.spec, self.backend, self.defaults = checkpoint, spec, backend, defaults
        self.jobs = Jobs(checkpoint, spec)
        self.calibration = Calibration(checkpoint, spec, backend, self.jobs)

    @classmethod
    def load(cls, model: str | os.PathLike[str] | None = None, **settings: Any) -> Self:
        """Takes the fields of Runtime, and any Options as defaults."""
        runtime = Runtime(**{each.name: settings.pop(each.name, None) for each in fields(Runtime)})
        options = cast(Options, settings)
        search_settings(SearchSettings(beam=1), given(options))  # a slip is reported before any download
        source, target = options.get("source"), options.get("target")
        checkpoint = open_checkpoint(default_model(source, target) if model is None else model)
        if target:
            choose_pair(checkpoint.pairs, source, target, checkpoint.name)
        return cls(checkpoint, *runtime.load(checkpoint), options)

    def chosen(self, options: Options) -> dict[str, Any]:
        return given(self.defaults) | given(options)

    def _pair(self, chosen: dict[str, Any]) -> Pair:
        return choose_pair(self.checkpoint.pairs, chosen.get("source"), chosen.get("target"), self.checkpoint.name)

    def _languages(self, chosen: dict[str, Any], pair: Pair) -> tuple[str, str]:
        return chosen.get("source") or pair.source or "", chosen.get("target") or pair.target or ""

    def call(self, options: Options, pair: Pair | None = None) -> Call:
        chosen = self.chosen(options)
        pair, search = pair or self._pair(chosen), search_settings(self.checkpoint.search, chosen)
        readings = self.calibration.readings() if chosen.get("links") else ()
        return Call(pair, search, readings, exact=bool(chosen.get("exact")))

    def model(self, options: Options, pair: Pair | None = None) -> BoundModel:
        chosen = self.chosen(options)
        pair, terms = pair or self._pair(chosen), chosen.get("glossary", {})
        call, (source, target) = self.call(options | {"links": True}, pair), self._languages(chosen, pair)
        if not isinstance(terms, Mapping):
            from heedful.formats.corpora.glossary import read_glossary

            terms = read_glossary(Path(terms), source, target)
        return BoundModel(
            jobs=self.jobs,
            call=call,
            source=base_language(source),
            target=base_language(target),
            ratio=self.calibration.ratio(pair),
            glossary=Glossary(terms),
            links=chosen.get("links", False),
            n_best=call.search.n_best,
        )

    def text_job(self, options: Options) -> tuple[Callable[[int, str], Job[Translation]], Call]:
        chosen = self.chosen(options)
        if not chosen.get("raw"):
            model = self.model(options)
            return lambda index, text: translate_text(index, text, model), model.call
        if "glossary" in chosen:
            raise UsageError("the bare model has no glossary. Leave out --raw")
        call = self.call(options)
        return lambda index, text: self.jobs.translate(index, text, call), call

    def documents(
        self, texts: Mapping[str, str], kind: str, options: Options, watch: Watch | None = None
    ) -> list[Translation]:
        """`texts` is by name."""
        chosen = self.chosen(options)
        if chosen.get("raw"):
            raise UsageError(f"the bare model cannot read {kind}. Leave out --raw, or use --format lines")
        languages = self._languages(chosen, self._pair(chosen))
        documents, model = (
            [open_document(text, kind, name, *languages) for name, text in texts.items()],
            self.model(options),
        )
        plan = plan_documents(documents, model)
        results = self.run(map(plan.job, range(plan.count)), model.call)
        return plan.finish(list(watch(results, plan.count) if watch else results))

    def inspect(self, text: str, translation: str | None, call: Call) -> Attention:
        jobs = self.jobs
        source = jobs.source_tokens(0, text, call)
        if translation is None:
            target = list(next(self.run([jobs.search(0, text, call)], call)).finished[0].tokens)
            translation = jobs.tokenizer.decode(target)
            spans = written_spans(jobs.tokenizer, target, translation)
        else:
            target, spans = jobs.target_tokens(0, translation), jobs.target_spans(translation)
        rules = jobs.rules_for(call)
        target, spans = [*rules.lead, rules.start, *target], [(0, 0)] * (len(rules.lead) + 1) + spans
        sides = (source, jobs.source_spans(text, call), False), (target, spans, True)
        read, written = (
            [Token(jobs.tokenizer.piece(token, target=side), *span) for token, span in zip(ids, spans, strict=True)]
            for ids, spans, side in sides
        )
        return Attention(text, translation, read, written, *self.backend.attention(source, target))

    def run(self, jobs: Iterable[Job[T]], call: Call, *, slow: bool = False) -> Iterator[T]:
        return self.jobs.run(self.backend, call, jobs, slow=slow)
