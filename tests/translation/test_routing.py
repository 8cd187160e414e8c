"""The languages choose the models: Mozilla's real en-pt and pt-en, and t5-small."""

import json
import threading

import pytest
from helpers import T5_SMALL, assert_refused, heedful

from heedful import HeedfulError, Translator
from heedful.core.machine import available_memory
from heedful.translation.backends import Runtime
from heedful.translation.routing import library

pytestmark = pytest.mark.usefixtures("portuguese")

CAT = "O gato preto dorme no sofá da minha avó."
HOUSE = "Das Haus ist sehr groß, aber der Garten ist klein."


def kinds(result):
    return [warning.kind for warning in result.warnings]


def test_two_steps_carry_placeholders_tags_terms_and_links():
    translator = Translator.load(source="pt", target="de", glossary={"caixa de entrada": "Postkorb"})
    page = "<p>Você tem {count} mensagens <b>novas</b> na caixa de entrada.</p>"
    (result,) = translator.translate([page], format="html")
    assert (result.source_language, result.models) == ("pt", ["firefox:pt-en", T5_SMALL])
    assert all(part in result.text for part in ["{count}", "<b>neue</b>", "Postkorb"]), result.text
    for raw in (False, True):
        (sentence,) = Translator.load(source="pt", target="de").translate([CAT], links=True, raw=raw)[0].sentences
        linked = {(CAT.split()[a], sentence.text.split()[b]) for a, b in sentence.links}
        assert sentence.source == CAT and {("gato", "Katze"), ("preto", "schwarze")} <= linked
    with pytest.raises(HeedfulError, match="takes one model, and pt to de goes through firefox:pt-en and"):
        translator.inspect(CAT)


def test_with_no_source_the_input_is_in_one_language_and_in_doubt_that_is_english():
    translator = Translator.load(target="de")
    (alone,) = translator.translate(["Cancel"])
    assert (alone.source_language, alone.models) == ("en", [T5_SMALL])
    for results in (translator.translate(["Obrigado", CAT]), list(translator.stream(["Obrigado", CAT]))):
        assert [result.source_language for result in results] == ["pt", "pt"] and "Dank" in results[0].text


def test_a_slow_stream_is_answered_before_its_language_is_known():
    answered = threading.Event()

    def lines():
        yield "Cancel"
        assert answered.wait(30)
        yield CAT
        yield "Obrigado"

    results = Translator.load(target="de").stream(lines())
    assert next(results).source_language == "en"
    answered.set()
    assert [result.source_language for result in results] == ["pt", "pt"]


def test_auto_decides_line_by_line():
    lines = [CAT, "The shop is closed on Mondays.", HOUSE, "Сегодня в городе очень холодно."]
    done = heedful("translate", "--from", "auto", "--to", "de", "--json", *lines)
    results = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(each["source_language"], len(each["models"]), len(each["warnings"])) for each in results] == [
        ("pt", 2, 0),
        ("en", 1, 0),
        ("de", 0, 1),
        ("ru", 0, 1),
    ]
    assert "Katze" in results[0]["text"] and [each["text"] for each in results[2:]] == lines[2:]
    page = f"<p>{CAT}</p><p>{lines[1]}</p>"
    (result,) = Translator.load(source="auto", target="de").translate([page], format="html")
    assert result.text == f"<p>{results[0]['text']}</p><p>{results[1]['text']}</p>"


def test_a_file_that_states_its_languages_is_believed(tmp_path):
    unit = '<trans-unit id="1"><source>Obrigado</source></trans-unit>'
    path = tmp_path / "a.xlf"
    path.write_text(f'<xliff><file source-language="pt-BR" target-language="en">{unit}</file></xliff>')
    assert "Thank" in heedful("translate", "-i", path).stdout
    (result,) = Translator.load(target="en").translate(['<html lang="pt"><p>Obrigado</p></html>'], format="html")
    assert "Thank" in result.text and 'lang="en"' in result.text


def test_text_in_another_language_is_a_warning_and_is_never_rewritten_within_the_target(t5):
    (result,) = t5.translate([f"The shop is closed. {HOUSE}"], source="en")
    assert result.text.endswith(f"geschlossen. {HOUSE}") and kinds(result) == ["wrong_language"]
    assert "wrong_language" in kinds(t5.translate([CAT], source="en")[0])


def test_a_language_with_no_model_is_an_error_that_lists_what_can_be_had(tmp_path):
    finnish = "Musta kissa nukkuu isoäitini sohvalla koko päivän."
    assert_refused(heedful("translate", "--to", "de", finnish), "Finnish", "English: pt", "--from")
    assert_refused(heedful("translate", "--to", "ja", "Hello"), "en to ja", "English: pt")
    # A program that passes texts as they come has never had to expect an error.
    assert "wrong_language" in kinds(Translator.load(target="de").translate([finnish])[0])


def test_the_stalest_model_leaves_when_memory_is_short(monkeypatch):
    models = library.Library(Runtime())
    for name in ("firefox:en-pt", "firefox:pt-en", "firefox:en-pt"):
        models.model(name)
    monkeypatch.setattr(library, "available_memory", lambda: 0)
    models.model(T5_SMALL)
    assert [model.name for model in models.models] == ["firefox:en-pt", T5_SMALL]


def test_a_containers_memory_limit_counts(tmp_path):
    (group := tmp_path / "sys/fs/cgroup").mkdir(parents=True)
    for name, content in {"max": "1000", "current": "900", "stat": "anon 600\ninactive_file 300"}.items():
        (group / f"memory.{name}").write_text(content)
    assert available_memory(tmp_path) == 400
