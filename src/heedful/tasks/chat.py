"""A conversation as a prompt, through the model's own template. That is a stranger's program, so it is sandboxed."""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime
from functools import cached_property, wraps
from pathlib import Path
from types import GeneratorType
from typing import Any, NoReturn

from jinja2 import Template, TemplateError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from heedful.checkpoints.config import Config
from heedful.checkpoints.tokenizers.vocabulary import named_tokens
from heedful.core.errors import HeedfulError, UsageError, check_text, first_line
from heedful.tasks.reading import Reader

Messages = str | Sequence[Mapping[str, str]]

MOST_SECONDS, LARGEST_PRODUCT = 5, 10**7
_deadline: ContextVar[float] = ContextVar("deadline")
BREAK = "\ufdd0"  # a noncharacter. It parts the letters of a special token in a message, so that they stay text


def template_of(folder: Path) -> str:
    if (folder / "chat_template.jinja").exists():
        return (folder / "chat_template.jinja").read_text("utf-8-sig", "replace")
    stored = Config(folder, "tokenizer_config.json", optional=True).values.get("chat_template")
    if isinstance(stored, list):
        stored = next((e.get("template") for e in stored if isinstance(e, dict) and e.get("name") == "default"), None)
    return stored if isinstance(stored, str) else ""


def _check_time() -> None:
    if time.monotonic() > _deadline.get():
        raise TemplateError(f"it ran for more than {MOST_SECONDS} seconds")


def _timed_items(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _check_time()
        yield item


def _timed(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def timed(*arguments: Any, **options: Any) -> Any:
        _check_time()
        result = function(*arguments, **options)
        return _timed_items(result) if isinstance(result, GeneratorType) else result

    return timed


class _Sandbox(ImmutableSandboxedEnvironment):
    """Looks at the clock in every call, every filter and every turn of a loop."""

    intercepted_binops = frozenset(["*", "**"])
    call = _timed(ImmutableSandboxedEnvironment.call)

    def __init__(self) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
        self.filters["tojson"] = lambda value, indent=None: json.dumps(value, ensure_ascii=False, indent=indent)
        self.filters = {name: _timed(each) for name, each in self.filters.items()} | {"timed": _timed_items}
        del self.globals["lipsum"]  # one call of it can run for ever

    def timed_template(self, source: str) -> Template:
        tree = self.parse(source)
        for loop in list(tree.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, "timed", [], [], None, None, lineno=loop.lineno, environment=self)
        return self.from_string(tree)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        """One such step could outlast the time limit, or fill the memory."""
        a, b = (abs(each) if isinstance(each, int | float) else len(each) for each in (left, right))
        if a * b > LARGEST_PRODUCT or (operator == "**" and b > 64):
            raise TemplateError("it builds too large a value")
        return super().call_binop(context, operator, left, right)


def _refuse(reason: str) -> NoReturn:
    raise UsageError(f"the model's chat template refuses these messages: {str(reason)[:200]}")


class Chat:
    def __init__(self, folder: Path, reader: Reader) -> None:
        self.folder, self.reader = folder, reader
        self.names = named_tokens(folder)
        self.names |= {"raise_exception": _refuse, "strftime_now": lambda form: datetime.now().strftime(form)}
        self.specials = re.compile("|".join(map(re.escape, reader.vocabulary.special)) or "(?!)")
        self.source = re.sub(r"({%-?\s*(?:end)?)generation\b", r"\1with", template_of(folder))  # a mark for training

    @cached_property
    def _template(self) -> Template:
        return _Sandbox().timed_template(self.source)

    def prompt(self, given: Messages) -> list[int]:
        messages = as_messages(given)
        plain = [{key: self._as_text(n, each[key]) for key in ("role", "content")} for n, each in enumerate(messages)]
        _deadline.set(time.monotonic() + MOST_SECONDS)
        try:
            text = self._template.render(self.names, messages=plain, add_generation_prompt=True)
        except UsageError:
            raise
        except Exception as error:  # a template can fail in any way that Python can
            raise HeedfulError(
                f"{self.folder}: the chat template failed ({first_line(error)}). Restore it, or use generate"
            ) from None
        tokens = [token for part in text.split(BREAK) for token in self.reader.cut(0, part, framed=False)[0]]
        if not tokens:
            raise HeedfulError(f"{self.folder}: the chat template gave no text. Restore it, or use generate")
        return self.reader.checked(0, tokens)

    def _as_text(self, index: int, text: str) -> str:
        check_text(index, text)
        return self.specials.sub(lambda match: match[0][0] + BREAK + match[0][1:], text)


def as_messages(given: Any) -> Sequence[Mapping[str, str]]:
    def is_message(each: object) -> bool:
        return isinstance(each, Mapping) and all(isinstance(each.get(key), str) for key in ("role", "content"))

    if isinstance(given, str):
        return [{"role": "user", "content": given}]
    if not isinstance(given, Sequence) or not given or not all(map(is_message, given)):
        raise UsageError('expected a text, or a list of messages like [{"role": "user", "content": "Hello"}]')
    return given
