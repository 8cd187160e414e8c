"""What OPUS-MT's models expect, though their files do not say so."""

import json

import pytest
from folders import train_pieces, vocabulary

from heedful.checkpoints.config import Config
from heedful.checkpoints.families.marian import read_pairs
from heedful.checkpoints.tokenizers import MarianTokenizer
from heedful.core.languages import choose_pair

CURLY = ">>por<< “Don’t”—she said – «go» home"
PLAIN = """>>por<< "Don't" - she said - "go" home"""


def trained_on(text):
    pieces = train_pieces([text], 40)
    ids = json.dumps(vocabulary([pieces], 0, [">>por<<", ">>pob<<"])).encode()
    return MarianTokenizer({"source.spm": pieces, "target.spm": pieces, "vocab.json": ids})


def test_punctuation_that_the_vocabulary_lacks_is_made_plain_and_keeps_its_place():
    tokenizer = trained_on(PLAIN)
    ids = tokenizer.encode(CURLY)
    assert ids == tokenizer.encode(PLAIN) and tokenizer.unknown(target=False) not in ids
    covered = [CURLY[start:end] for start, end in tokenizer.spans(CURLY)]
    pieces = [tokenizer.piece(token, target=False) for token in ids]
    for piece, text in zip(pieces, covered, strict=True):
        assert [*filter(str.isalpha, piece)] == [*filter(str.isalpha, text)]
    assert [text.strip() for piece, text in zip(pieces, covered, strict=True) if "-" in piece] == ["—", "–"]


def test_punctuation_that_the_vocabulary_has_is_kept():
    tokenizer = trained_on(CURLY + PLAIN)
    assert tokenizer.decode(tokenizer.encode(CURLY, target=True)) == CURLY


@pytest.mark.parametrize(
    ("asked", "tag"), [("pt", "por"), ("pt-PT", "por"), ("pt_AO", "por"), ("pt-BR", "pob"), ("pob", "pob")]
)
def test_portuguese_of_portugal_and_of_brazil(asked, tag, tmp_path):
    pairs = read_pairs(Config(tmp_path, optional=True), trained_on(PLAIN))
    assert choose_pair(pairs, "en", asked, "the model").prefix == f">>{tag}<< "
