"""DeepL's routes for glossaries, through its own client, and the file that keeps them."""

import io
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import deepl
import pytest
from deepl.api_data import MultilingualGlossaryDictionaryEntries as Entries
from serving import Server

from heedful.core.errors import HeedfulError
from heedful.server.database import FILE_NAME, Database
from heedful.server.glossaries import Glossaries, Languages

SAMPLE = Path(__file__).parents[1] / "samples/server-v1"
PORTUGUESE = {"source_lang": "EN", "target_lang": "PT-BR"}
TEXT = "The dog is sleeping in the garden."


def translated(client, **options):
    return client.translate_text(TEXT, **PORTUGUESE | options).text


def entries_of(client, glossary):
    (dictionary,) = client.get_multilingual_glossary_entries(glossary, "en", "pt").dictionaries
    return deepl.convert_tsv_to_dict(dictionary.entries)


def test_version_2(keyed):
    client, entries = keyed.client_of("first"), {"dog": "totó", '12" disc': 'disco "grande"'}
    pairs = {(each.source_lang, each.target_lang) for each in client.get_glossary_languages()}
    assert pairs == {("en", "pt"), ("pt", "en")}
    made = client.create_glossary("Bichos é", "EN", "PT", entries)
    assert (made.name, made.ready, made.source_lang, made.entry_count) == ("Bichos é", True, "EN", 2)
    assert vars(client.get_glossary(made.glossary_id)) == vars(made) == vars(client.list_glossaries()[-1])
    assert client.get_glossary_entries(made) == entries
    assert "totó" in translated(client, glossary=made) and "totó" not in translated(client)
    client.delete_glossary(made)
    with pytest.raises(deepl.GlossaryNotFoundException):
        client.get_glossary(made.glossary_id)
    table = '\ufeffdog,totó\r\n"well, now",ora,en,pt\r\ncat,Katze,en,de\r\n'
    made = client.create_glossary_from_csv("Saved by a spreadsheet", "EN", "PT", table)
    assert client.get_glossary_entries(made) == {"dog": "totó", "well, now": "ora"}


def test_version_3_and_each_change_is_used_at_once(keyed):
    client = keyed.client_of("first")
    both = [Entries("en", "pt", {"dog": "totó"}), Entries("pt", "en", {"cão": "hound"})]
    made = client.create_multilingual_glossary("Both ways", both)
    assert "totó" in translated(client, glossary=made)
    assert "hound" in client.translate_text("O cão dorme.", source_lang="PT", target_lang="EN-GB", glossary=made).text

    client.update_multilingual_glossary_dictionary(made, Entries("en", "pt", {"garden": "vergel"}))
    assert entries_of(client, made) == {"dog": "totó", "garden": "vergel"}
    assert "vergel" in translated(client, glossary=made)
    client.replace_multilingual_glossary_dictionary_from_csv(made, "en", "pt", "dog,lulu")
    assert entries_of(client, made) == {"dog": "lulu"} and "lulu" in translated(client, glossary=made)
    assert client.update_multilingual_glossary_name(made, "Renamed").name == "Renamed"

    client.delete_multilingual_glossary_dictionary(made, source_lang="en", target_lang="pt")
    (left,) = client.get_multilingual_glossary(made.glossary_id).dictionaries
    assert (left.source_lang.lower(), left.entry_count) == ("pt", 1)
    with pytest.raises(deepl.DeepLException, match="no dictionary for en to pt"):
        translated(client, glossary=made.glossary_id)
    client.delete_multilingual_glossary(made)
    assert made.glossary_id not in [each.glossary_id for each in client.list_multilingual_glossaries()]


def test_of_several_glossaries_the_first_that_has_a_term_decides(keyed):
    client = keyed.client_of("first")
    first = client.create_glossary("First", "EN", "PT", {"dog": "totó"})
    second = client.create_glossary("Second", "EN", "PT", {"Dog": "lulu", "garden": "vergel"})
    text = translated(client, glossary_ids=[first, second])
    assert "totó" in text and "vergel" in text and "lulu" in translated(client, glossary_ids=[second, first])
    for options in ({"glossary_ids": [first, second]}, {"glossary": first}):
        client.translate_document(TEXT.encode(), written := io.BytesIO(), filename="a.txt", **PORTUGUESE | options)
        assert written.getvalue().decode().strip() == translated(client, **options)


def test_to_another_key_a_glossary_does_not_exist(keyed):
    owner, other = keyed.client_of("first"), keyed.client_of("second")
    made = owner.create_glossary("Private", "EN", "PT", {"dog": "totó"})
    id, new = made.glossary_id, Entries("en", "pt", {"dog": "lulu"})
    assert "totó" in translated(owner, glossary=id)  # so it is also kept ready in memory
    assert other.list_glossaries() == other.list_multilingual_glossaries() == []
    for attempt in [
        lambda: other.get_glossary(id),
        lambda: other.get_glossary_entries(id),
        lambda: other.delete_glossary(id),
        lambda: other.get_multilingual_glossary(id),
        lambda: entries_of(other, id),
        lambda: other.update_multilingual_glossary_name(id, "Mine"),
        lambda: other.update_multilingual_glossary_dictionary(id, new),
        lambda: other.replace_multilingual_glossary_dictionary(id, new),
        lambda: other.delete_multilingual_glossary_dictionary(id, source_lang="en", target_lang="pt"),
        lambda: other.delete_multilingual_glossary(id),
        lambda: translated(other, glossary=id),
        lambda: translated(other, glossary_ids=[id]),
        lambda: other.translate_document_upload(b"Yes.", filename="a.txt", glossary=id, **PORTUGUESE),
    ]:
        with pytest.raises(deepl.DeepLException, match="no such glossary") as raised:
            attempt()
        assert raised.value.http_status_code == 404
    assert owner.get_glossary(id).name == "Private" and owner.get_glossary_entries(id) == {"dog": "totó"}
    assert b"first" not in (keyed.data / FILE_NAME).read_bytes()


@pytest.mark.parametrize(
    ("entries", "words"),
    [("dog\ttotó\ncat", "line 2"), ("dog\ta\ndog\tb", "both a and b"), ("a\x01\tb", "control"), ("\n", "none")],
)
def test_bad_entries_are_named(keyed, entries, words):
    reply = keyed.post("/v2/glossaries", json={"name": "Bad", "entries": entries} | PORTUGUESE)
    assert reply.status_code == 400 and words in reply.json()["message"]


def test_the_first_format_is_read_and_what_is_added_survives_a_kill(portuguese, tmp_path):
    data = shutil.copytree(SAMPLE, tmp_path / "data")
    with Server("--to", "pt", "--data", data, "--threads", 1) as server:
        client = server.client_of("sample")
        (old,) = client.list_multilingual_glossaries()
        assert old.name == "Animals" and "totó" in translated(client, glossary=old)
        new = client.create_glossary("Plants", "EN", "PT", {"garden": "vergel"})
        server.process.kill()
    with closing(Glossaries(Database(data))) as store:
        assert [each.name for each in store.listings("sample")] == ["Animals", "Plants"]
        assert store.table("sample", new.glossary_id, Languages("en", "pt")) == "garden\tvergel"
        assert store.listings("") == []


def test_a_newer_or_damaged_file_is_refused_and_left_alone(tmp_path):
    path = shutil.copy(SAMPLE / FILE_NAME, tmp_path / FILE_NAME)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    for content, words in [(path.read_bytes(), "format version 2.*Upgrade"), (b"term,translation\n" * 20, "--data")]:
        path.write_bytes(content)
        with pytest.raises(HeedfulError, match=words):
            Database(tmp_path)
        assert path.read_bytes() == content
