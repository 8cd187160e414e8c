import csv
import io

import pytest
from office_files import CAPITALS, translated, word_by_word

from heedful import HeedfulError

ROWS = [["id", "name", "note"], ["a1", "Red door", 'It says "go",\nand more'], ["b2", "=A1&B1", "2020-01-02T10:00:00Z"]]


def through(text, kind="csv", model=CAPITALS, **options):
    written, warnings = translated(text.encode(), kind, model, **options)
    return written.decode(), warnings


@pytest.mark.parametrize(("kind", "separator"), [("csv", ","), ("csv", ";"), ("csv", "\t"), ("tsv", "\t")])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_only_the_picked_words_change(kind, separator, quoting):
    def saved(rows):
        csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
        return text.getvalue()

    expected = [ROWS[0], ["a1", "Red door", 'IT SAYS "GO",\nAND MORE'], ROWS[2]]
    assert through(saved(ROWS), kind, columns=["Note"])[0] == saved(expected)
    expected = [["ID", "NAME", "NOTE"], ["a1", "RED DOOR", expected[1][2]], ROWS[2]]
    assert through(saved(ROWS), kind)[0] == saved(expected)


def test_a_translation_is_quoted_and_never_a_formula():
    assert through("1,Door\n", model=word_by_word(lambda _: 'a,"b"'))[0] == '1,"a,""b"""\n'
    text, warnings = through("1,Door\n2,- Wall\n", model=word_by_word(lambda _: "=cmd"))
    assert text == "1,'=cmd\n2,- =cmd\n" and len(warnings) == 1


def test_a_quote_in_plain_tsv_is_only_a_quote():
    assert through('"Go" on\tstay\n"Up\tstay\n', "tsv", columns=["1"])[0] == '"GO" ON\tstay\n"UP\tstay\n'


def test_broken_quoting_is_refused():
    with pytest.raises(HeedfulError, match="line 2: broken quoting"):
        through('a,b\nc,"d\n')
