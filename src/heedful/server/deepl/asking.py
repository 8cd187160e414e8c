"""What a request for a text and one for a document have in common."""

from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from heedful.server.parameters import Code, Extras, unless_auto
from heedful.server.service import Service
from heedful.server.settings import Refusal
from heedful.text.glossary import Glossary

Names = Annotated[list[str], BeforeValidator(lambda x: x.replace(",", " ").split() if isinstance(x, str) else x)]


class Asking(Extras):
    target_lang: Code = Field(examples=["DE"])
    source_lang: Code = Field("auto", examples=["EN"])
    formality: Literal["default", "prefer_more", "prefer_less"] = "default"
    glossary_id: str = ""
    glossary_ids: Names = Field(default_factory=list, max_length=5, description="The first that has a term decides.")

    @property
    def source(self) -> str | None:
        return unless_auto(self.source_lang)

    async def terms(self, service: Service) -> Glossary | None:
        if not (ids := [self.glossary_id] if self.glossary_id else self.glossary_ids):
            return await super().terms(service)
        if self.glossary_id and self.glossary_ids:
            raise Refusal(400, "Invalid request: give glossary_id or glossary_ids, not both")
        if self.source is None:
            raise Refusal(400, "Invalid request: a stored glossary needs source_lang")
        store = service.glossaries
        return await store.run(partial(store.terms, self.owner, ids, self.source, self.target_lang, self.glossary))
