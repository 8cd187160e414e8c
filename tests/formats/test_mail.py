"""Mail as Python's email package writes and reads it."""

import email
import random
from email.message import EmailMessage
from email.policy import SMTP, default

import pytest
from in_process import run_translate

from heedful import HeedfulError
from heedful.formats.charsets import UNNAMED
from heedful.formats.registry import open_document

ATTACHMENT = random.Random(0).randbytes(300)
HEAD = b"From: Ann Smith <ann@example.org>\nx-odd:  spaced \n\tand folded\nSubject: A door\n"


def marked(content, **options):
    """No charset of one byte a letter has both marks."""
    document = open_document(content, "eml", "a.eml", "en", "de", **options)
    assert document.write([segment.parts for segment in document.segments]).content == content
    return document.write([("ş", *segment.parts, "я") for segment in document.segments])


def parsed(content):
    message = email.message_from_bytes(content, policy=default)
    assert not any(part.defects for part in message.walk())
    return message


def text_of(part):
    return part.get_content().replace("\r\n", "\n")


def composed(charset="utf-8", cte="quoted-printable", subject="Re: [team] The café door"):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "José <jose@example.org>", "ann@example.org", subject
    message.set_content("The café is shut.\n\n> Is it open?\n", charset=charset, cte=cte)
    message.add_alternative("<p>The <b>café</b> is shut.</p>\n", "html", charset=charset, cte=cte)
    message.add_attachment(ATTACHMENT, "application", "pdf", filename="menú.pdf")
    message.add_attachment("A note that stays.\n", filename="note.txt")
    return message


@pytest.mark.parametrize("policy", [default, SMTP], ids=["LF", "CRLF"])
@pytest.mark.parametrize("cte", ["8bit", "quoted-printable", "base64"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1", "windows-1252"])
def test_only_the_subject_and_the_bodies_change(charset, cte, policy):
    content = composed(charset, cte).as_bytes(policy=policy)
    after = parsed(written := marked(content).content)
    assert after["Subject"] == "Re: [team] şThe café doorя"
    assert text_of(after.get_body(["plain"])) == "şThe café is shut.я\n\n> şIs it open?я\n"
    page = text_of(after.get_body(["html"])).replace("&#351;", "ş").replace("&#1103;", "я")
    assert page == "<p>şThe <b>café</b> is shut.я</p>\n"
    assert written.startswith(content.partition(b"Subject")[0])
    assert written.endswith(content[content.index(b"Content-Type: application/pdf") :])
    assert next(after.iter_attachments()).get_content() == ATTACHMENT
    assert written.count(b"\r\n") == (written.count(b"\n") if policy is SMTP else 0)


def test_a_mail_from_before_mime_gains_what_it_needs_and_keeps_its_senders_name():
    written = marked(HEAD + b"\nThe door is open.\n\nAnn\n\n-- \nAnn Smith\n").content
    assert written.isascii() and written.startswith(HEAD.partition(b"Subject")[0])
    assert parsed(written)["MIME-Version"] == "1.0"
    assert text_of(parsed(written)) == "şThe door is open.я\n\nAnn\n\n-- \nAnn Smith\n"


@pytest.mark.parametrize(
    ("charset", "text"), [("iso-2022-jp", "扉が開いています。"), ("koi8-r", "Дверь открыта."), ("gb2312", "门开着。")]
)
def test_other_scripts(charset, text):
    message = EmailMessage()
    message["Subject"] = text
    message.set_content(text, charset=charset, cte="base64")
    after = parsed(marked(message.as_bytes()).content)
    assert (after["Subject"], text_of(after)) == (f"ş{text}я", f"ş{text}я\n")


@pytest.mark.parametrize(("delsp", "soft"), [("no", " \n"), ("yes", "  \n")])
def test_flowed_lines_are_one_paragraph(delsp, soft):
    head = f"Content-Type: text/plain; charset=utf-8; format=flowed; delsp={delsp}\nContent-Transfer-Encoding: 8bit\n\n"
    body = f"One{soft}Two{soft}{'long ' * 20}end.\n> Three{soft}> Four\n>> Five\n"
    text = text_of(parsed(marked(f"{head}{body}".encode()).content))
    assert max(map(len, text.splitlines())) <= 78
    assert text.replace(soft, " ") == f"şOne Two {'long ' * 20}end.я\n> şThree Fourя\n>> şFiveя\n"


@pytest.mark.parametrize(("disposition", "subject"), [("inline", "şA doorя"), ("attachment", "A door")])
def test_a_forwarded_mail_is_translated_unless_it_is_an_attachment(disposition, subject):
    outer = composed()
    outer.add_attachment(composed(subject="A door"), disposition=disposition)
    assert parsed(marked(outer.as_bytes()).content).get_payload(-1).get_content()["Subject"] == subject


def test_a_signature_that_no_longer_holds_becomes_an_attachment():
    signature = b"--b\nContent-Type: application/pgp-signature\n\nxyz\n--b--\n"
    written = marked(HEAD + b"Content-Type: multipart/signed; boundary=b\n\n--b\n\nIt is open.\n" + signature)
    assert parsed(written.content).get_content_type() == "multipart/mixed" and written.content.endswith(signature)
    assert [warning.kind for warning in written.warnings] == ["signature"]


def test_a_translation_never_becomes_a_header_or_an_overlong_line():
    document = open_document(HEAD + b"\nOpen.\n", "eml", "a.eml", "en", "de")
    written = document.write([("Tür\nBcc: x@example.org " + "lang " * 50,), ("a" * 2000,)]).content
    assert parsed(written)["Bcc"] is None and max(map(len, written.splitlines())) <= 78


def nested(depth):
    return b"Content-Type: message/rfc822\n\n" * depth + HEAD


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1: expected a mail's headers"),
        (b"Dear Ann,\n", "line 1: expected a mail's headers"),
        (HEAD + b"Content-Type: application/pkcs7-mime\n\nxyz", "encrypted"),
        (HEAD + b"\n-----BEGIN PGP MESSAGE-----\nxyz", "line 6: it is encrypted"),
        (HEAD + b"\ncaf\xe9", "line 6.*--encoding"),
        (HEAD + b"Content-Type: text/plain; charset=klingon\n\nx", "'klingon' is unknown"),
        (HEAD + b"Content-Type: multipart/mixed; boundary=b\n\nx", "lack the boundary"),
        (HEAD + b"Content-Type: text/plain; name*0=a; name*=b\n\nx", "parameters cannot be read"),
        (nested(60), "nested more than 50 deep"),
    ],
)
def test_bad_mail_is_refused(content, message):
    with pytest.raises(HeedfulError, match=f"a.eml.*{message}"):
        marked(content, encoding=UNNAMED)


@pytest.mark.parametrize("word", [b"=?utf-7?q?+2AA-?=", b"=?utf-8?q?caf=E9?="])
def test_a_subject_that_is_not_in_its_charset_stays(word):
    head = b"From: %s <a@example.org>\nSubject: The %s\n" % (word, word)
    written = marked(head + b"\nOpen.\n")
    assert written.content.startswith(head) and "subject is not in its charset" in written.warnings[0].message


def test_spaces_after_a_soft_line_break_are_padding():
    written = marked(HEAD + b"Content-Transfer-Encoding: quoted-printable\n\nA con=  \ntract.\n").content
    assert text_of(parsed(written)) == "şA contract.я\n"


def test_a_charset_that_the_user_names():
    assert text_of(parsed(marked(HEAD + b"\nA caf\xe9.\n", encoding="cp1252").content)) == "şA café.я\n"


def test_a_real_model(tmp_path, portuguese):
    (tmp_path / "a.eml").write_bytes(composed(subject="Re: Good morning").as_bytes())
    run_translate("--to", "pt", "-i", tmp_path / "a.eml", "-o", tmp_path / "b.eml")
    after = parsed((tmp_path / "b.eml").read_bytes())
    assert after["Subject"] == "Re: Bom dia" and "<b>café</b> está fechado" in text_of(after.get_body())


SPLINTERS = [
    *(
        b"\n",
        b"\r",
        b"\r\n",
        b"\0",
        b"\xff",
        b"=",
        b'"',
        b";",
        b"*",
        b" ",
        b">",
        b"--",
        b"=?",
        b"?=",
        b"=?utf-7?q?+2AA-?=",
    ),
    *(b"; format=flowed", b"; charset=utf-16", b"; charset=idna", b"; charset*=x'y'%ff", b"; name*0=a; name*=b"),
    *(
        b"base64",
        b"multipart/signed",
        b"multipart/digest",
        b"&#xD800;",
        b"=?x?b?!?=",
        b"-----BEGIN PGP SIGNED MESSAGE-----",
    ),
]


def check_damaged(seed):
    choose = random.Random(seed)
    message = composed(choose.choice(["utf-8", "iso-8859-1"]), choose.choice(["8bit", "quoted-printable", "base64"]))
    message.set_boundary("outer")
    message.get_payload(0).set_boundary("inner")
    content = bytearray(
        choose.choice([message.as_bytes(), HEAD + b"Content-Type: text/plain\n\nA door \n> is open.\n"])
    )
    for _ in range(choose.randint(1, 6)):
        place = choose.choice([choose.randrange(len(content)), content.find(b"\n", choose.randrange(len(content)))])
        content[place : place + choose.choice([0, 0, 1, 9])] = choose.choice(SPLINTERS)
    try:
        written = marked(bytes(content)).content
    except HeedfulError:
        return False
    return bool(open_document(written, "eml", "again", "de", "en"))


def test_damaged_mail_is_refused_or_can_be_read_again():
    assert sum(map(check_damaged, range(150))) > 50
