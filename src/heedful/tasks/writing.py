"""Continuing a text, or answering one: GPT-2 and LLaMA, T5 and BART."""

import logging
from collections.abc import Generator, Sequence
from functools import partial

from heedful.checkpoints import ModelFolder
from heedful.checkpoints.habits import Habits
from heedful.core.errors import TextError, UsageError, check_text
from heedful.core.spec import Spec
from heedful.decoding.batch import Lane
from heedful.decoding.protocol import Attentions, Backend
from heedful.decoding.runner import Runner, run, together
from heedful.decoding.sampling import Generation, Sampling
from heedful.tasks.reading import Reader
from heedful.tasks.results import Generated
from heedful.viewer import Attention

log = logging.getLogger(__name__)

USUAL_LIMIT = 256  # tokens, if neither the caller nor the model names a limit
CONTEXT = 8  # of the prompt's tokens are decoded too, since a tokenizer may drop a text's first space
MOST_WEIGHTS = 250_000_000  # of attention: a gigabyte


class Writer:
    def __init__(self, folder: ModelFolder, spec: Spec, backend: Backend) -> None:
        self.spec, self.backend, self.reader, self.habits = spec, backend, Reader(folder, spec), Habits(folder, spec)

    def prompt(self, index: int, text: str) -> list[int]:
        tokens = self.reader.cut(index, text)[0]
        if self.spec.encoder_layers and not text.strip():
            raise TextError(index, "it is blank. Give the model a text to read")
        if not tokens and not self.habits.start:
            raise TextError(index, "it is empty, and the model has no token to start from. Give it some text")
        return tokens or self.habits.start

    def _search(self, prompt: list[int], sampling: Sampling, max_tokens: int | None) -> Generation:
        if max_tokens is not None and (type(max_tokens) is not int or max_tokens < 1):
            raise UsageError(f"max_tokens must be a whole number, at least 1, not {max_tokens!r}")
        habits, has_encoder = self.habits, self.spec.encoder_layers > 0
        source, before = (prompt, habits.start) if has_encoder else (prompt[:-1], prompt)
        stored = habits.config.get("max_length", 0) - 1 if has_encoder else 0  # a decoder's would count the prompt
        limit = max_tokens or habits.config.get("max_new_tokens", stored if stored > 0 else USUAL_LIMIT)
        limit = min(limit - habits.keeps_room_for_end, self.spec.max_length - len(before) + 1)
        steer = partial(habits.steer, before) if habits.steers else None
        return Generation(source, before[-1], habits.ends, limit, sampling, steer)

    def _result(self, search: Generation, context: Sequence[int]) -> Generated:
        write = self.reader.vocabulary.write
        whole, known = write([*context, *search.written]), write(context)
        text = whole[len(known) :] if whole.startswith(known) else write(search.written)
        return Generated(text.lstrip() if self.spec.encoder_layers else text, len(search.written), search.cut)

    def _context(self, prompt: list[int]) -> list[int]:
        return [] if self.spec.encoder_layers else prompt[-CONTEXT:]

    def _run(self, searches: Sequence[Generation]) -> list[Generation]:
        lane = Lane(self.backend)
        return run(together((lane, search) for search in searches))

    def write(self, prompts: Sequence[list[int]], sampling: Sampling, max_tokens: int | None) -> list[Generated]:
        done = self._run([self._search(prompt, sampling, max_tokens) for prompt in prompts])
        return [self._result(search, self._context(prompt)) for search, prompt in zip(done, prompts, strict=True)]

    def stream(self, prompt: list[int], sampling: Sampling, max_tokens: int | None) -> Generator[str, None, Generated]:
        return self._pieces(self._search(prompt, sampling, max_tokens), self._context(prompt))

    def _pieces(self, search: Generation, context: list[int]) -> Generator[str, None, Generated]:
        runner, shown = Runner(), 0
        future = runner.add(together([(Lane(self.backend), search)]))
        runner.fill()
        while not future.done():
            runner.step()
            result = self._result(search, context)
            ready = (
                result.text if future.done() else result.text.rstrip("\ufffd")
            )  # a character may take several tokens
            if len(ready) > shown:
                yield ready[shown:]
                shown = len(ready)
        future.result()
        return result

    def inspect(self, text: str, target: str | None) -> Attention:
        prompt = self.prompt(0, text)
        check_text(0, "" if target is None else target)
        if not self.spec.encoder_layers:
            text += target or ""
            ids, tokens = self.reader.read_tokens(text)
            return Attention("", text, [], tokens, *self._attention([], ids))
        if target is None:
            written = self._run([self._search(prompt, Sampling(), None)])[0].written
        else:
            written = [*self.habits.first, *self.reader.cut(0, target, framed=False)[0]]
        ids = self.reader.checked(0, [*self.habits.start, *written])
        target, tokens = self.reader.written_tokens(ids)
        return Attention(text, target, self.reader.read_tokens(text)[1], tokens, *self._attention(prompt, ids))

    def _attention(self, source: list[int], target: list[int]) -> Attentions:
        spec, read, written = self.spec, len(source), len(target)
        count = spec.heads * (spec.encoder_layers * read**2 + spec.decoder_layers * written * (written + read))
        if not count:
            raise TextError(0, "it is empty. Give the model a text to read")
        if count > MOST_WEIGHTS:
            raise TextError(0, f"it gives {count:,} weights, and the limit is {MOST_WEIGHTS:,}. Inspect a shorter text")
        return self.backend.attention(source, target)
