"""Glossaries in the layouts that people and programs write."""

import json

import pytest

from heedful import HeedfulError
from heedful.formats.corpora.glossary import read_glossary

TERMS = {"valve": "Ventil", "IT": "IT", "pump": "Pumpe"}
KEPT = {"Acme": "Acme", "pump": "Pumpe"}


@pytest.fixture
def read(tmp_path):
    def read(name, text, source="en", target="de"):
        (tmp_path / name).write_text(text, "utf-8", newline="")
        return read_glossary(tmp_path / name, source, target)

    return read


LAYOUTS = {
    "header.csv": "EN,DE\nvalve,Ventil\nIT,IT\npump,Pumpe\n",
    "reversed.csv": "DE;EN\nVentil;valve\nIT;IT\nPumpe;pump\n",
    "no header.csv": "IT,IT\nvalve,Ventil\npump,Pumpe\n",
    "roles.csv": "Term,Definition,Translation\nvalve,It shuts,Ventil\nIT,,IT\npump,,Pumpe\n",
    "labels.csv": "Term (German),Term (English)\nVentil,valve\nIT,IT\nPumpe,pump\n",
    "deepl.csv": "valve,Ventil,EN,DE\nvalve,vanne,EN,FR\nLuke,window,DE,EN\nIT,IT,en,de\npump,Pumpe\n",
    "codes first.csv": "EN,DE,valve,Ventil\nEN,DE,IT,IT\nEN,DE,pump,Pumpe\n",
    "deepl backwards.csv": "Ventil,valve,DE,EN\nIT,IT,DE,EN\nPumpe,pump,DE,EN\n",
    "languages.csv": "source_lang,target_lang,source,target\nen,de,valve,Ventil\nen,fr,valve,vanne\nen,de,IT,IT\n"
    "en,de,pump,Pumpe\n",
    "comments.tsv": "valve\tVentil\tclient term, approved\nIT\tIT\npump\tPumpe\n",
    "comments.csv": "# Our terms\nvalve,Ventil,client term\nIT,IT\npump,Pumpe\n",
    "full comments.csv": "valve,Ventil,noun\nIT,IT,acronym\npump,Pumpe,do not translate as Schuh\n",
    "keys.csv": "T-1,valve,Ventil\nT-2,IT,IT\nT-3,pump,Pumpe\n",
    "status.csv": "en,de,status\nvalve,Klappe,forbidden\nvalve,Ventil,\nIT,IT,\npump,Pumpe,approved\n",
    "array.json": json.dumps([{"term": term, "translation": to, "id": 1} for term, to in TERMS.items()], indent=1),
    "lists.json": json.dumps(list(TERMS.items())),
    "object.json": json.dumps(TERMS),
    "indented.json": json.dumps(TERMS, indent=2),
    "terms.po": "".join(f'msgid "{term}"\nmsgstr "{to}"\n' for term, to in TERMS.items()),
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_each_layout_gives_the_same_terms(read, name, end):
    assert read(name, LAYOUTS[name].replace("\n", end)) == TERMS


def test_one_row_in_deepls_layout_is_no_header(read):
    assert read("a.csv", "file,Akte,EN,DE\n") == {"file": "Akte"}
    assert read("a.csv", "bus,ônibus,EN,PT-BR\nbus,autocarro,EN,PT-PT\n", "en", "pt-BR") == {"bus": "ônibus"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Acme,DNT\npump,Pumpe\n"),
        ("a.tsv", "pump\tPumpe\nAcme\t\tOur brand. Do not translate\n"),
        ("a.csv", "en,de,Do not translate\nAcme,,yes\npump,Pumpe,no\n"),
        ("a.csv", "en,de,translatable\nAcme,Gipfel,false\npump,Pumpe,true\n"),
        ("a.csv", "Acme,[do not translate],EN,DE\npump,Pumpe,EN,DE\n"),
        ("a.json", '[{"term": "Acme", "doNotTranslate": true}, {"term": "pump", "translation": "Pumpe"}]'),
        ("a.json", '{"Acme": "DNT", "pump": "Pumpe"}'),
    ],
)
def test_a_term_can_be_marked_as_not_to_be_translated(read, name, text):
    assert read(name, text) == KEPT


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "it,es\npump,Pumpe\n", "line 1: it and es may be a header's languages, or a text"),
        ("a.csv", "EN,FR\npump,pompe\n", "line 1: the header has no pair of en and de"),
        ("a.csv", "pump,pompe,EN,FR\n", "Its languages: EN, FR"),
        ("a.csv", "pump,Pumpe\nno, thanks,nein danke\n", "line 2: 3 cells.*may be a comment, or a term may hold"),
        ("a.csv", "pump,Pumpe\npump,Schuh\n", "pump is both Pumpe and Schuh"),
        ("a.csv", "pump,Pumpe,EN,DE\n" * 3 + "no, thanks,nein,EN,DE\n", "line 4: expected two language codes"),
        ("a.xlsx", "PK", "not supported as a glossary"),
        ("a.tbx", "<tmx/>", "root is <tmx>"),
        ("a.tbx", '<tbx><conceptEntry><langSec xml:lang="fr"/></conceptEntry></tbx>', "Its languages: fr"),
    ],
)
def test_an_ambiguity_or_a_fault_is_named(read, name, text, words):
    with pytest.raises(HeedfulError, match=f"{name}.*{words}"):
        read(name, text)


def test_a_guess_about_the_columns_or_the_header_is_a_warning(read, caplog):
    assert read("a.tsv", "cat\tKatze\tchat\ndog\tHund\tchien\n") == {"cat": "Katze", "dog": "Hund"}
    assert read("b.csv", "Made by,Sales\nen,de\ncat,Katze\n") == {"cat": "Katze"}
    assert (
        "a.tsv, line 1: 3 columns hold text" in caplog.text and "b.csv, line 2 is taken for the header" in caplog.text
    )


TBX_2 = ("martif", "termEntry", "langSet", "<ntig><termGrp>{}</termGrp></ntig>", '<termNote type="{0}">{1}</termNote>')
TBX_3 = ("tbx", "conceptEntry", "langSec", "<termSec>{}</termSec>", "<min:{0}>{1}</min:{0}>")
STATUS = "administrativeStatus"
CONCEPTS = [  # a term is its text, or its text, a label and a value
    {
        "en-US": ["valve", ("tap", STATUS, "deprecatedTerm-admn-sts")],
        "de": [
            ("Klappe", STATUS, "deprecatedTerm-admn-sts"),
            ("Hahn", STATUS, "admittedTerm-admn-sts"),
            ("Ventil", STATUS, "preferredTerm-admn-sts"),
        ],
    },
    {"en": ["hose"], "de": [("Rohr", "normativeAuthorization", "supersededTerm"), ("Hose", STATUS, "forbidden")]},
    {"en": ["lorry", ("HGV", "termType", "acronym")], "de": [("Lkw", "termType", "abbreviation"), "Lastwagen"]},
    {"en": [("Acme", "doNotTranslate", "yes")]},
    {"en": ["spring"], "de": ["Feder"]},
    {"en": ["spring"], "de": ["Frühling"]},
    {"en": ["nut"], "fr": ["écrou"]},
]


@pytest.mark.parametrize("names", [TBX_2, TBX_3], ids=["2", "3"])
def test_tbx_gives_the_best_allowed_target(read, names, caplog):
    root, entry, section, group, note = names

    def term(text, *about):
        return group.format(f"<term>{text}</term>{note.format(*about) if about else ''}")

    def language(code, terms):
        written = "".join(term(each) if isinstance(each, str) else term(*each) for each in terms)
        return f'<{section} xml:lang="{code}">{written}</{section}>\n'

    body = "".join(f"<{entry}>{''.join(language(*each) for each in concept.items())}</{entry}>" for concept in CONCEPTS)
    text = f'<!DOCTYPE {root} SYSTEM "absent.dtd"><{root} xmlns:min="m"><text><body>{body}</body></text></{root}>'
    expected = {"valve": "Ventil", "tap": "Ventil", "lorry": "Lastwagen", "HGV": "Lkw", "Acme": "Acme"}
    assert read("a.tbx", text) == expected
    assert "several translations, so the model chooses: spring" in caplog.text
    assert read("a.tbx", text, "de", "en")["Klappe"] == "valve"
