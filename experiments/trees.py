"""Trees as lines of brackets and back, and labelled bracket F1."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from nltk import Tree
from PYEVALB.parser import create_from_bracket_string
from PYEVALB.scorer import Scorer

from heedful.core.errors import HeedfulError, first_line
from heedful.formats.lines import read_lines

OPEN, CLOSE = "o", "c"  # letters, since the vocabulary would part a real bracket from its label
PUNCTUATION = {",", ":", ".", "``", "''"}  # tags that EVALB's COLLINS.prm leaves out. It also takes PRT for ADVP


def _pruned(tree: Tree, tags: Sequence[str], unwanted: set[str]) -> Tree | None:
    """Without the words whose tag is unwanted, nor the phrases that this leaves empty."""
    remaining = iter(tags)

    def kept(node: Tree) -> Tree | None:
        if isinstance(node[0], str):
            return None if next(remaining) in unwanted else node
        children = [child for child in map(kept, node) if child]
        return Tree(re.split("[-=]", node.label())[0], children) if children else None

    return kept(tree)


def _tags(tree: Tree) -> list[str]:
    return [tag for _, tag in tree.pos()]


def read_trees(path: Path) -> list[Tree]:
    """One on each line, in Penn brackets. Traces and function tags are removed, as is usual."""
    trees = []
    for number, line in enumerate(read_lines(path), 1):
        try:
            tree = Tree.fromstring(line, remove_empty_top_bracketing=True) if line.strip() else None
            tree = tree and _pruned(tree, _tags(tree), {"-NONE-"})
        except (ValueError, IndexError, AttributeError, RecursionError) as error:
            raise HeedfulError(f"{path}, line {number}: not one whole tree ({first_line(error)}). Repair it") from None
        if tree and len(tree.leaves()) != sum(isinstance(node[0], str) for node in tree.subtrees()):
            raise HeedfulError(f"{path}, line {number}: a word has no tag of its own. Write it as in (NN mouse)")
        if tree:
            trees.append(tree)
    if not trees:
        raise HeedfulError(f"{path} has no tree. Download it again")
    return trees


def linearised(tree: Tree) -> str:
    """(S (NP (NN Mice)) (VP (VBD ran))) is `oS oNP NN cNP oVP VBD cVP cS`: each word is written as its tag."""
    if isinstance(tree[0], str):
        return re.sub("[^A-Z]", "", tree.label()) or tree.label()[0]
    return " ".join([OPEN + tree.label(), *map(linearised, tree), CLOSE + tree.label()])


class Parse(NamedTuple):
    tree: Tree
    unbalanced: bool
    miscounted: bool  # it has more or fewer words than the sentence


def repaired(line: str, words: Sequence[str]) -> Parse:
    """Any line gives a tree of exactly these words.

    A bracket that closes nothing is dropped, and one left open closes at the end. Surplus words are dropped, and
    missing ones join the root. A closing bracket's label is not read.
    """
    stack, unbalanced, count = [Tree("S", [])], False, 0

    def close() -> None:
        if phrase := stack.pop():
            stack[-1].append(phrase)

    for symbol in line.split():
        if re.fullmatch(f"{OPEN}[A-Z]+", symbol):
            stack.append(Tree(symbol[1:], []))
        elif not re.fullmatch(f"{CLOSE}[A-Z]+", symbol):
            stack[-1].extend(Tree("XX", [word]) for word in words[count : count + 1])
            count += 1
        elif len(stack) > 1:
            close()
        else:
            unbalanced = True
    unbalanced |= len(stack) > 1
    while len(stack) > 1:
        close()
    has_root = len(stack[0]) == 1 and stack[0][0].label() != "XX"
    root = stack[0][0] if has_root else stack[0]
    root.extend(Tree("XX", [word]) for word in words[count:])
    return Parse(root, unbalanced or not has_root, count != len(words))


def right_branching(gold: Tree, label: str) -> Tree:
    """An S over the sentence, and `label` from each later word to the end. It is told what is punctuation."""
    tags, phrase = _tags(gold), []
    starts = [place for place, tag in enumerate(tags) if tag not in PUNCTUATION][1:-1]
    for place, word in reversed(list(enumerate(gold.leaves()))):
        phrase = [Tree("XX", [word]), *phrase]
        phrase = [Tree(label, phrase)] if place in starts else phrase
    return Tree("S", phrase)


def _for_scorer(tree: Tree, gold: Tree) -> object | None:
    def text(node: Tree) -> str:
        inside = "word" if isinstance(node[0], str) else " ".join(map(text, node))
        return f"({'ADVP' if node.label() == 'PRT' else node.label()} {inside})"

    pruned = _pruned(tree, _tags(gold), PUNCTUATION)
    return pruned and create_from_bracket_string(text(pruned))


def bracket_scores(golds: Iterable[Tree], guesses: Iterable[Tree | None]) -> dict[str, float]:
    """Over the whole corpus, by PYEVALB. A guess of None has no brackets."""
    matched = wanted = given = 0
    for gold, guess in zip(golds, guesses, strict=True):
        if (reference := _for_scorer(gold, gold)) and reference.non_terminal_labels:
            wanted += len(reference.non_terminal_labels)
            if guess:
                result = Scorer().score_trees(reference, _for_scorer(guess, gold))
                matched, given = matched + result.matched_brackets, given + result.test_brackets
    return {
        "precision": 100 * matched / max(given, 1),
        "recall": 100 * matched / max(wanted, 1),
        "f1": 200 * matched / max(wanted + given, 1),
    }
