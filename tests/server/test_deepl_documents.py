"""DeepL's routes for documents, through its own client where that has a way."""

import io
import time
import unicodedata
from urllib.parse import unquote

import deepl
import pytest
from serving import LONG

from heedful import Translator
from heedful.server.parcels import Parcel, Parcels
from heedful.server.settings import Refusal

PORTUGUESE = {"source_lang": "EN", "target_lang": "PT-BR"}
SECOND = {"Authorization": "DeepL-Auth-Key second"}
SUBTITLES = b"1\n00:00:01,000 --> 00:00:02,000\nGood morning.\n"


def send(server, name, content, **fields):
    reply = server.post("/v2/document", data=PORTUGUESE | fields, files={"file": (name, content)})
    assert reply.is_success, reply.text
    return f"/v2/document/{reply.json()['document_id']}", {"document_key": reply.json()["document_key"]}


def status_when(server, path, claim, holds=lambda status: status["status"] in ("done", "error")):
    deadline = time.monotonic() + 60
    while not holds(status := server.post(path, json=claim).json()):
        assert time.monotonic() < deadline, status
        time.sleep(0.02)
    return status


def test_the_client_gets_what_the_library_writes(keyed, portuguese, tmp_path):
    (tmp_path / "a.srt").write_bytes(SUBTITLES)
    for extension in ("srt", "vtt"):  # the client derives output_format from the names
        status = keyed.client_of("first").translate_document_from_filepath(
            tmp_path / "a.srt", tmp_path / f"served.{extension}", target_lang="PT-BR"
        )
        Translator.load(source="en", target="pt-BR").translate_file(tmp_path / "a.srt", tmp_path / f"own.{extension}")
        assert (tmp_path / f"served.{extension}").read_bytes() == (tmp_path / f"own.{extension}").read_bytes()
        assert status.done and status.billed_characters == len("Good morning.")
    assert (tmp_path / "served.vtt").read_text().startswith("WEBVTT")


def test_a_file_is_given_its_language_as_the_standard_spells_it(keyed):
    path, claim = send(keyed, "upload", b'<html lang="en"><p>Good morning.</p></html>', filename="a.html")
    assert status_when(keyed, path, claim)["filename"] == "a.pt-BR.html"
    assert '<html lang="pt-BR"><p>Bom dia.' in keyed.post(f"{path}/result", data=claim).text


def test_the_status_has_the_warnings(keyed):
    content = "Good morning.\nWarum ist die Bücherei am Montag immer noch nicht geöffnet?\n".encode()
    status = status_when(keyed, *send(keyed, "a.txt", content))
    assert (status["status"], status["progress"], status["detected_source_language"]) == ("done", 1, "EN")
    assert any("German" in each["message"] and each["line"] == 2 for each in status["warnings"])


def test_a_long_one_shows_its_progress_and_can_be_cancelled(keyed):
    content = "\n".join(f"{n} {line}" for n in range(20) for line in LONG).encode()
    (path, claim), *others = (send(keyed, "a.txt", content) for _ in range(3))
    status = status_when(keyed, path, claim, lambda status: status["progress"] > 0)
    assert status["status"] == "translating" and status["progress"] < 1 and status["seconds_remaining"] > 0
    assert keyed.post(f"{path}/result", json=claim).status_code == 503
    assert keyed.post(others[-1][0], json=others[-1][1]).json()["status"] == "queued"
    keyed.client_of("second").translate_document(b"Yes.", out := io.BytesIO(), filename="a.txt", **PORTUGUESE)
    assert out.getvalue().startswith(b"Sim")  # one key's documents do not take all the turns
    for each, own in [(path, claim), *others]:
        assert keyed.client.delete(each, params=own).status_code == 204
        assert keyed.post(each, json=own).status_code == 404
    keyed.wait_for("heedful_batch_sentences", lambda count: count == 0)
    assert keyed.metric("heedful_queue_requests") == 0


def test_a_file_needs_its_secret_and_its_owner(keyed):
    path, claim = send(keyed, "a.txt", b"Yes.")
    status_when(keyed, path, claim)
    for method, address in [("POST", path), ("POST", f"{path}/result"), ("DELETE", path)]:
        assert (
            keyed.client.request(method, address, params=claim | {"owner": "first"}, headers=SECOND).status_code == 404
        )
        assert keyed.client.request(method, address, params={"document_key": "é"}).status_code == 404
        assert keyed.client.request(method, address, params=claim, headers={"Authorization": ""}).status_code == 403
    assert keyed.get(path.replace("/v2/document", "/download_file")).status_code == 404
    assert [keyed.post(f"{path}/result", json=claim).text[:3] for _ in range(2)] == ["Sim", "Sim"]
    url = keyed.upload("a.txt", b"Yes.", target="pt").json()["translatedFileUrl"]
    assert [keyed.get(url, headers=each).status_code for each in (SECOND, {}, {"Authorization": ""})] == [404, 200, 200]


def test_what_is_wrong_reaches_the_clients_caller(keyed):
    def translate(name, content, **fields):
        keyed.client_of("first").translate_document(content, io.BytesIO(), filename=name, **PORTUGUESE | fields)

    with pytest.raises(deepl.DocumentTranslationException, match=r"a\.json, line 2"):
        translate("a.json", b'{\n"a": }')
    for words, name, fields in [
        ("not supported", "a.txt", {"target_lang": "JA"}),
        ("not supported", "a.exe", {}),
        ("give srt or vtt", "a.srt", {"output_format": "xyz"}),
        ("no such glossary", "a.txt", {"glossary": "nothing"}),
    ]:
        with pytest.raises(deepl.DeepLException, match=words) as raised:
            translate(name, SUBTITLES, **fields)
        assert raised.value.http_status_code in (400, 404)


@pytest.mark.parametrize("stem", [unicodedata.normalize("NFD", "Résumé"), "हिन्दी", "ไฟล์", "نامه\u200cها"])
def test_a_name_keeps_its_marks(keyed, stem):
    url = keyed.upload(f"{stem}\u202e.txt", b"Yes.", target="pb").json()["translatedFileUrl"]
    assert unquote(keyed.get(url).headers["content-disposition"].rpartition("''")[2]) == f"{stem}_.pt-BR.txt"


def test_files_have_a_fixed_room_and_a_lifetime():
    parcels = Parcels(seconds=60, room=20_000)
    first, second = (Parcel("a.txt", "", b"a" * 9000) for _ in range(2))
    parcels.begin(first)
    parcels.end(second)
    with pytest.raises(Refusal, match="Too many"):
        parcels.check_room()
    second.is_fetched = True
    parcels.check_room()
    parcels.end(first)
    assert parcels.find(first.id, "", "") is first
    first.ended -= 61
    for parcel in (first, second):
        with pytest.raises(Refusal, match="expired"):
            parcels.find(parcel.id, "", "")
