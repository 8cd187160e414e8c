"""Weblate's own DeepL and LibreTranslate engines translate a PO file's messages through a running server.

Run it with the Python of an environment that has Weblate and psycopg, which Heedful does not depend on. Weblate needs
a PostgreSQL database to spare, named by CI_DB_HOST, CI_DB_NAME, CI_DB_USER and CI_DB_PASSWORD. Start the server with
`--languages de,pt`: Weblate tries English to German before it accepts an engine's settings.
"""

import argparse
import json
import os
import re
import tempfile
import uuid
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

import django
from translate.storage import po

KEY = "weblate"
LANGUAGE = "pt_BR"
TERM = "project"
STAND_INS = ["empreitada", "desígnio"]  # for the term, in turn. The model would write neither


def emptied(path: Path) -> bytes:
    catalogue = po.pofile.parsefile(str(path))
    for unit in catalogue.units[1:]:
        unit.target = ["", ""] if unit.hasplural() else ""
        unit.markfuzzy(False)
    catalogue.updateheader(language=LANGUAGE, plural_forms="nplurals=2; plural=n > 1;")
    return bytes(catalogue)


def new_translation(content: bytes) -> Any:
    from django.conf import settings
    from weblate.trans.models import Project
    from weblate.vcs.git import LocalRepository

    name = uuid.uuid4().hex
    project = Project.objects.create(name=name, slug=name, web="")
    LocalRepository.from_files(str(Path(settings.DATA_DIR, "vcs", name, "app")), {f"{LANGUAGE}.po": content})
    fields = {"vcs": "local", "repo": "local:", "branch": "main", "filemask": "*.po", "file_format": "po"}
    component = project.component_set.create(name="app", slug="app", new_lang="none", **fields)
    return component.translation_set.get(language__code=LANGUAGE)


def suggested(engine: Any, translation: Any, holding: str = "") -> list[tuple[Any, str, str]]:
    """As Weblate's automatic translation asks. Each form of each message, with its unit and its translation."""
    fresh = type(translation).objects.get(pk=translation.pk)
    units = list(fresh.unit_set.filter(source__icontains=holding).order_by("position"))
    for start in range(0, len(units), engine.batch_size):
        engine.batch_translate(units[start : start + engine.batch_size])
    return [
        (unit, *pair)
        for unit in units
        for pair in zip(unit.plural_map, unit.machinery.get("translation", []), strict=True)
    ]


def judged(forms: list[tuple[Any, str, str]]) -> dict[str, Any]:
    """Weblate itself says what the placeholders are."""
    from weblate.checks.utils import highlight_string

    def placeholders(text: str, unit: Any) -> Counter[str]:
        return Counter(each.text for each in highlight_string(text, unit))

    holding = [(unit, source, text) for unit, source, text in forms if placeholders(source, unit)]
    changed = [(a, b) for unit, a, b in holding if placeholders(a, unit) != placeholders(b, unit)]
    for pair in changed:
        print(*pair, sep="\n  ")
    return {
        "texts": len(forms),
        "empty": sum(not text for _, _, text in forms),
        "with_placeholders": len(holding),
        "placeholders_changed": len(changed),
    }


def with_a_glossary(engine: Any, translation: Any) -> dict[str, Any]:
    """Weblate makes its glossary on the server, and changes it there when a term changes."""
    from weblate.auth.models import get_anonymous
    from weblate.utils.state import STATE_TRANSLATED

    project, user, counts = translation.component.project, get_anonymous(), {}
    glossary = project.component_set.get(is_glossary=True).translation_set.get(language=translation.language)
    entry = glossary.add_unit(None, "", TERM, STAND_INS[0], author=user)
    for word in STAND_INS:
        entry.translate(user, word, STATE_TRANSLATED)
        project.invalidate_glossary_cache()
        forms = suggested(engine, translation, TERM)
        texts = [text for _, source, text in forms if re.search(rf"(?i)\b{TERM}\b", source)]
        counts[word] = {"texts_with_the_term": len(texts), "used": sum(word in text.lower() for text in texts)}
    return counts | {"kept_on_the_server": sum(f":{project.id}:" in name for name in engine.list_glossaries())}


def run(url: str, catalogue: Path) -> dict[str, Any]:
    from django.core.management import call_command
    from weblate.machinery.deepl import DeepLTranslation
    from weblate.machinery.libretranslate import LibreTranslateTranslation

    call_command("migrate", verbosity=0)
    translation, results = new_translation(emptied(catalogue)), {}
    engines = [kind({"url": url, "key": KEY}) for kind in (LibreTranslateTranslation, DeepLTranslation)]
    for engine in engines:
        engine.request_timeout = 60  # the machine may be busy, and this is no test of speed
        engine.validate_settings()
        results[engine.name] = judged(suggested(engine, translation))
    return results | {"DeepL's glossary": with_a_glossary(engines[1], translation)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalogue", type=Path, help="po/fr.po of https://github.com/geany/geany")
    parser.add_argument("--port", type=int, default=5000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DJANGO_SETTINGS_MODULE="weblate.settings_test", CI_BASE_DIR=folder)
        django.setup()
        results = {"weblate": version("weblate")} | run(f"http://127.0.0.1:{arguments.port}/", arguments.catalogue)
    print(text := json.dumps(results, indent=1, ensure_ascii=False))
    (Path(__file__).parent / "results/weblate.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
