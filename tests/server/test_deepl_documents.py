"""DeepL's routes for documents, through its own client where that has a way."""

import asyncio
import io
import os
import subprocess
import time
import unicodedata
import zipfile
from urllib.parse import unquote

import deepl
import docx
import pytest
from pdfs import pdf_of
from serving import LONG

from heedful import Translator
from heedful.server.hearing import Hearing
from heedful.server.parcels import Parcel, Parcels
from heedful.server.progress import Progress
from heedful.server.settings import Refusal
from heedful.translation.backends import Runtime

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


def through_both(server, path, extension):
    """DeepL's client and LibreTranslate's route must give one file."""
    output = path.with_name(f"served{extension}")
    status = server.client_of("first").translate_document_from_filepath(path, output, target_lang="PT-BR")
    url = server.upload(path.name, path.read_bytes(), source="auto", target="pb").json()["translatedFileUrl"]
    assert url.endswith(extension) and server.get(url).content == output.read_bytes()
    return output, status


def test_a_word_file_may_be_larger_than_other_requests(keyed, tmp_path):
    document, picture = docx.Document(), os.urandom(6_000_000)
    document.add_paragraph("The house is ").add_run("red").bold = True
    document.save(tmp_path / "a.docx")
    with zipfile.ZipFile(tmp_path / "a.docx", "a") as file:
        file.writestr("word/media/a.jpeg", picture)
    before = keyed.client_of("first").get_usage().character.count
    output, status = through_both(keyed, tmp_path / "a.docx", ".docx")
    (paragraph,) = docx.Document(output).paragraphs
    assert [run.text for run in paragraph.runs if run.bold] == ["vermelha"] and "casa" in paragraph.text
    assert zipfile.ZipFile(output).read("word/media/a.jpeg") == picture
    assert keyed.client_of("first").get_usage().character.count - before == 2 * status.billed_characters == 32
    assert keyed.post("/translate", content=picture).status_code == 413


def test_the_memory_of_finished_files_is_given_back(keyed):
    docx.Document().save(file := io.BytesIO())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("word/media/a.jpeg", os.urandom(25_000_000))
    sizes = []
    for _ in range(26):
        path, claim = send(keyed, "a.docx", file.getvalue())
        assert status_when(keyed, path, claim)["status"] == "done"
        keyed.client.delete(path, params=claim)
        sizes.append(keyed.metric("process_resident_memory_bytes"))
    # The size swings between collections. Kept, the fourteen uploads between these two would be 350 MB.
    assert min(sizes[-5:]) - max(sizes[:8]) < 250e6


def test_a_pdf_becomes_the_format_that_is_asked_for(keyed, tmp_path):
    (tmp_path / "a.pdf").write_bytes(content := pdf_of([(72, 700, "The house is red.")]))
    output, _ = through_both(keyed, tmp_path / "a.pdf", ".docx")
    assert [each.text for each in docx.Document(output).paragraphs] == ["A casa é vermelha."]
    client, written = keyed.client_of("first"), io.BytesIO()
    client.translate_document(content, written, filename="a.pdf", output_format="txt", **PORTUGUESE)
    assert written.getvalue().decode().strip() == "A casa é vermelha."
    with pytest.raises(deepl.DeepLException, match="Give output_format: docx or"):  # or a .pdf would hold a .docx
        client.translate_document_from_filepath(tmp_path / "a.pdf", tmp_path / "b.pdf", **PORTUGUESE)


def test_mail(keyed, tmp_path):
    (tmp_path / "a.eml").write_bytes(b"From: a@example.org\nSubject: Good morning\n\nThe house is red.\n")
    assert b"Subject: Bom dia" in through_both(keyed, tmp_path / "a.eml", ".eml")[0].read_bytes()


def test_a_recording_becomes_subtitles(keyed, tmp_path):
    subprocess.run(["espeak-ng", "-s", "140", "-w", tmp_path / "a.wav", "Good morning, my friend."], check=True)
    path, claim = send(keyed, "a.wav", (tmp_path / "a.wav").read_bytes(), output_format="vtt", source_lang="auto")
    status = status_when(keyed, path, claim)
    assert (status["filename"], status["detected_source_language"]) == ("a.pt-BR.vtt", "EN")
    assert keyed.post(f"{path}/result", data=claim).text.startswith("WEBVTT")
    assert "Bom dia" in keyed.post(f"{path}/result", data=claim).text
    assert "a.wav is empty" in keyed.upload("a.wav", b"", target="pt").json()["error"]


def test_no_caller_begins_a_download_that_the_operator_did_not_allow(monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    with pytest.raises(Refusal, match="--download"):
        asyncio.run(Hearing(Runtime(), download=False).heard(b"RIFF", "a.wav", None, Progress()))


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
