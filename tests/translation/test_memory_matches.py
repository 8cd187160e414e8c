"""Exact and carried-over matches, which need no model."""

import pytest
from stand_in import StandIn, foreign

from heedful.decoding.runner import in_order, run, together
from heedful.formats.registry import open_document
from heedful.text.bitext import Unit, code
from heedful.translation.memory import steering
from heedful.translation.memory.memory import Memory
from heedful.translation.pipeline.documents import Plan, translate_text
from heedful.translation.routing import Route


class Model(StandIn):
    """It ends each word in o, ignores steering, and cannot read a translation."""

    def __init__(self):
        super().__init__(lambda words: [(foreign(word), n) for n, word in enumerate(words)])

    def attention_between(self, text, translation):
        yield []

    def steered_by(self, steering):
        return self


@pytest.fixture(autouse=True)
def no_states(monkeypatch):
    monkeypatch.setattr(steering, "steering_by", lambda examples, legs, **pull: together([]))


def route_with(*entries, target="pt"):
    memory = Memory.empty("en", target).with_entries([Unit(*each) for each in entries], "tm") if entries else None
    return Route([Model()], "en", target, memory=memory)


def translated(text, *entries, **languages):
    return run(translate_text(route_with(*entries, **languages), text))


def filled(content, kind, *entries, target="pt"):
    plan = Plan([open_document(content, kind, "doc", "en", target)], route_with(*entries, target=target))
    return plan.finish(in_order(plan.jobs()))[0][0]


@pytest.mark.parametrize(
    ("source", "target", "text", "expected", "language"),
    [
        ("Save as…", "Salvar como...", "Save as…", "Salvar como...", "pt"),
        ("Page 1 of 5", "Página 1 de 5", "Page 5 of 12", "Página 5 de 12", "pt"),
        ("3 of 7 done", "De 7, 3 feitos", "4 of 9 done", "De 9, 4 feitos", "pt"),
        ("It costs 1,250.50", "Custa 1.250,50", "It costs 7,000.25", "Custa 7.000,25", "pt"),
        ("1 copy on 2 disks", "Uma cópia em 2 discos", "1 copy on 8 disks", "Uma cópia em 8 discos", "pt"),
        ("Hello {name}", "{name}, olá", "Hello %s", "%s, olá", "pt"),
        ("Copy {a} to {b}", "{b} recebe {a}", "Copy {x} to {y}", "{y} recebe {x}", "pt"),
        ("Copy %s to %s", "%2$s recebe %1$s", "Copy %s to %s.", "%2$s recebe %1$s.", "pt"),
        ("Open a.txt", "Abra a.txt", "Open https://example.org", "Abra https://example.org", "pt"),
        ("Click <b>Save</b>", "<b>Salvar</b>: clique", "Click <i>Save</i>", "<i>Salvar</i>: clique", "pt"),
        ("Click <b>Save</b>", "Clique em <b>Salvar</b>", "Click Save", "Clique em Salvar", "pt"),
        ("Click <b>Save</b>", "Clique em <b>Salvar</b>", "Click <i>Save</i>.", "Clique em <i>Salvar</i>.", "pt"),
        ("<b>Save it</b>", "<b>Guarde</b>", "<b>Save it!</b>", "<b>Guarde!</b>", "pt"),
        ("Save it", "Guarde", "<b>Save it</b>", "<b>Guarde</b>", "pt"),
        ("Open file", "Abrir arquivo", "OPEN FILE", "ABRIR ARQUIVO", "pt"),
        ("OPEN %s NOW", "ABRA %s JÁ", "Open %s now", "Abra %s já", "pt"),
        ("Open file", "Abrir arquivo", "open file", "abrir arquivo", "pt"),
        ("Open file", "Datei öffnen", "open file", "Datei öffnen", "de"),
        ("open file", "abrir arquivo", "Open File", "Abrir arquivo", "pt"),
        ("Name:", "Nom :", "Name", "Nom", "fr"),
        ("Name", "Nom", "Name:", "Nom\xa0:", "fr"),
        ("Quit.", "Salir.", "Quit?", "¿Salir?", "es"),
        ("Quit?", "¿Salir?", "Quit", "Salir", "es"),
        ("Saved", "已保存", "Saved.", "已保存。", "zh"),
        ("Number", "Nr.", "Number.", "Nr.", "de"),
        ("_Open...", "A_brir...", "Open", "Abrir", "pt"),
        ("_File", "文件(_F)", "File", "文件", "zh"),
        ("_File", "文件(_F)", "_File…", "文件(_F)…", "zh"),
        ("Sa_ve max_size", "Tout enre_gistrer max_size", "Save max_size", "Tout enregistrer max_size", "fr"),
        ("&Open", "A&brir", "_Open:", "A_brir:", "pt"),
        ("Two\nlines", "Duas\nlinhas", "  Two lines ", "  Duas linhas ", "pt"),
    ],
)
def test_a_match_is_carried_over(source, target, text, expected, language):
    result = translated(text, (source, target), target=language)
    assert (result.text, [each.origin for each in result.sentences]) == (expected, ["memory"])
    assert (result.warnings, result.models) == ([], [])


@pytest.mark.parametrize(
    ("source", "target", "text"),
    [
        ("Wait 2 days", "Espere dois dias", "Wait 3 days"),
        ("It costs 5", "Custa 5", "It costs 1,250"),  # which would be read as 1.25
        ("Copy {a} to {b}", "{b} recebe {a}", "Copy %s to %d"),
        ("Ask IT now", "Pergunte à TI", "Ask it now"),
        ("US", "EUA", "us"),
        ("Type %s", "Digite %s", "Type <your name>"),
        ("Open file", "Abrir arquivo", "Open files"),
    ],
)
def test_what_cannot_be_carried_over_safely_goes_to_the_model(source, target, text):
    (sentence,) = translated(text, (source, target)).sentences
    assert sentence.origin == "steered" and sentence.text.split()[0] == foreign(text.split()[0])


def test_doubtful_matches_are_used_with_a_warning():
    result = translated("Delete 5 files", ("Delete 2 files", "Удалить 2 файла"), target="ru")
    assert (result.text, [each.kind for each in result.warnings]) == ("Удалить 5 файла", ["fallback"])
    assert not translated("Delete 3 files", ("Delete 2 files", "Удалить 2 файла"), target="ru").warnings
    assert "placeholders" in translated("Hi %s", ("Hi %s", "Oi %d")).warnings[0].message


def test_sentences_are_matched_one_by_one_and_inside_longer_entries():
    entries = [("Close the lid. Wait 5 minutes.", "Feche a tampa. Espere 5 minutos."), ("Call %s", "Ligue para %s")]
    result = translated("Wait 20 minutes. Then run. Call %s!", *entries)
    assert result.text == "Espere 20 minutos. Theno runo. Ligue para %s!"
    assert [each.origin for each in result.sentences] == ["memory", "model", "memory"]
    assert result.models == ["stand-in"]


def test_the_matches_used_are_kept_for_each_sentence():
    route = route_with(("Wait 5 days.", "Espere 5 dias."), ("Go home.", "Vá para casa."))
    (done,) = in_order(Plan([open_document("Wait 6 days. Xyzzy. Go home.", "text", "doc", "en", "pt")], route).jobs())
    expected = [[("Wait 5 days.", "Espere 5 dias.", 0.99, "tm")], [], [("Go home.", "Vá para casa.", 1, "tm")]]
    assert [list(each) for each in done.matches] == expected


def test_rivals_are_decided_by_spelling_then_neighbours_then_the_latest():
    door = [("Door", "Porta"), ("Open", "Aberta"), ("Menu", "Menu"), ("Open", "Abrir"), ("open", "abra")]
    assert translated("Door\nOpen\nx\nMenu\nOpen", *door).text.split("\n")[1::3] == ["Aberta", "Abrir"]
    assert translated("Open", *door).text == "Abrir"


PO = r"""
msgid ""
msgstr "Language: ru\n"
"Plural-Forms: nplurals=3; plural=n%10==1&&n%100!=11?0:n%10>=2&&n%10<=4&&(n%100<10||n%100>=20)?1:2;\n"

msgctxt "verb"
msgid "_Open"
msgstr "От_крыть"

msgctxt "state"
msgid "_Open"
msgstr "_Открыто"

#, fuzzy
msgid "Close"
msgstr "Близко"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d файл"
msgstr[1] "%d файла"
msgstr[2] "%d файлов"

msgctxt "verb"
msgid "_Open..."
msgstr ""

msgctxt "state"
msgid "Open:"
msgstr ""

msgid "Close."
msgstr ""

#, c-format
msgid "%u file."
msgid_plural "%u files."
msgstr[0] ""
msgstr[1] ""
msgstr[2] ""
"""


def test_a_catalogues_finished_entries_fill_the_rest_by_context_and_plural_form():
    text = filled(PO, "po", target="ru").text
    assert 'msgid "_Open..."\nmsgstr "От_крыть..."' in text
    assert 'msgid "Open:"\nmsgstr "Открыто:"' in text
    assert 'msgid "Close."\nmsgstr "Closeo."' in text
    assert text.endswith('msgstr[0] "%u файл."\nmsgstr[1] "%u файла."\nmsgstr[2] "%u файлов."\n')


def test_a_translators_order_of_arguments_and_shortcut_letter_stand():
    po = '#, c-format\nmsgid "_Copy %s to %s"\nmsgstr ""\n'
    assert 'msgstr "%2$s _recebe %1$s"' in filled(po, "po", ("_Copy %s to %s", "%2$s _recebe %1$s")).text


def test_a_shortcut_inside_a_long_word_is_not_doubled():
    po = 'msgid "_Save All"\nmsgstr ""\n'
    assert 'msgstr "Tout enre_gistrer"' in filled(po, "po", ("_Save All", "Tout enre_gistrer")).text


def xliff(*units):
    body = "".join(f'<trans-unit id="{n}">{unit}</trans-unit>' for n, unit in enumerate(units))
    return f'<xliff version="1.2"><file source-language="en" target-language="pt"><body>{body}</body></file></xliff>'


def test_an_xliff_files_finished_units_place_the_codes_of_the_rest():
    text = filled(
        xliff(
            '<source>The <g id="1">red</g> <g id="2">car</g> <x id="3"/></source>'
            '<target><x id="3"/> O <g id="2">carro</g> <g id="1">vermelho</g></target>',
            '<source>The <g id="7">red</g> <bpt id="8">[</bpt>car<ept id="8">]</ept> <ph id="9">n</ph></source>',
            '<source>Stop</source><target state="needs-review-translation">Máquina</target>',
            "<source>Stop!</source>",
        ),
        "xliff",
    ).text
    assert '><ph id="9">n</ph> O <bpt id="8">[</bpt>carro<ept id="8">]</ept> <g id="7">vermelho</g></target>' in text
    assert ">Stopo!</target>" in text


@pytest.mark.parametrize(
    "target",
    [
        f"Veja {code('atom', '1')} e {code('atom', '1')}",
        "Veja isso",
        f"Veja {code('atom', '1')} {code('atom', '2')}",
    ],
)
def test_an_entry_cannot_lose_or_double_a_code(target):
    text = filled(xliff('<source>See <x id="5"/> now</source>'), "xliff", (f"See {code('atom', '1')} now", target)).text
    assert text.count('<x id="5"/>') == 2 and "\ufff9" not in text


def test_a_memorys_text_stays_text_and_tags_that_it_lacks_are_kept():
    result = filled("<p>Ask <b>Ann</b> now<!-- c --></p>", "html", ("Ask Ann now", "Ann & 1 < 2: pergunte"))
    assert result.text == "<p><b>Ann</b> &amp; 1 &lt; 2: pergunte<!-- c --></p>"
    assert [each.kind for each in result.warnings] == ["fallback"]
