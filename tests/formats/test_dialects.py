"""Markdown as site generators write it, against Python-Markdown with the extensions of Material for MkDocs."""

import random
import tomllib

import markdown
import pytest
import yaml
from lxml import html
from pages import assert_reads_back, rewritten, shouting, shown
from stand_in import StandIn, foreign, through

from heedful.formats.registry import open_document

MKDOCS = """# «Guide»

!!! note

    «The old files are kept.»

    ```
    code
    ```

        more code

???+ tip inline "«A trick»"
    «Restart it.»
«After it.»

-   «An item»

    === "«On Linux»"

        !!! warning ""
            «Deep inside.»

--8<-- "includes/footer.md"

«Press» ++ctrl+alt+del++ «to» :material-check:{ .big } «stop» ==«this»== «and» H~2~O.[^a]

[«Download»](get.md){ .md-button }

«A term»
:   «Its meaning.»

    «More of it.»

«A paragraph»
{: .lead }

[^a]: «A footnote.»

    «Its second paragraph.»

*[HTML]: «Hyper Text»

/// note | «A block»
«Its text.»
///

<figure markdown>
  ![«A cat»](cat.png){ width="300" }
</figure>
"""
PAGES = {
    "MkDocs": MKDOCS,
    "mkdocstrings": "::: package.module\n    options:\n      show_source: false\n\n[TOC]\n",
    "wiki": "«Read» [[Kitchen rules]], [[Rules#Top|«the rules»]] «and» ![[a cat.png|100]]\n\n> "
    "[!tip]- «Title»\n> «Text»\n",
    "Liquid": "«This prints.»\n{% highlight python %}\nfor a in b:\n\n    print(a)\n{% endhighlight %}\n"
    "{% if a %}\n«See» [«it»]({{ site.url | append: '/a_b_' }}) {% if b %}«now»{% endif %}\n{% endif %}\n\n"
    '[a]: {{ site.url }}/a\n\n«A» <a href="{{ "a" | url }}" title="«Tip»">«link»</a>',
    "Hugo": '{{< highlight go >}}\nfunc main\n{{< /highlight >}}\n\n{{< figure src="a b" caption="«A cat»" >}}\n'
    '{{% note %}}\n«See» [«it»]({{< ref "a b" >}}) «and» {{< em >}}«this»{{< /em >}}.\n{{% /note %}}\n',
    "containers": ":::tip «Before you start»\n«Copy.»\n:::\n\n:::note[«A» *«title»*]{#a}\n«Text»\n:::\n",
    "MyST": "(a-label)=\n```{note}\n:class: wide\n«See» {ref}`a label`.\n```\n\n```{code-block} c\nint a\n```\n\n«End»",
    "maths": "«It is $5 and the other is 10$, or 5$/day or 9$/week, so» $2 x^y$ «and» \\(a "
    "b\\).\n\n$$\na\n\n- b\n$$\n\n"
    "\\begin{align}\nab &= c\n\\end{align}\n",
    "brackets": "«Read» [«it»](https://a.org/b_(c_(d))) «and» **«big» *«and red»*** «or» [«this»](a file.md).",
    "HTML": '> <div title="«Tip»">\n> «Quoted»\n> </div>\n\n<div\n  '
    'title="«Tip»"\n>«Text»</div>\n\n«A» <img alt="«cat»">',
    "link and footnote": "[«a site»][A SITE][^1]\n![«A cat»](a.png)\n«Text»\n\n[a site]: /a\n",
    "left open": "<p>«Text» <code>a\n\n",
    "comment left open": "«Text»\n\n<!-- a & b\n",
    "Docusaurus": 'import A from \'a\';\n\n<Tabs>\n  <Tab value="a" label="«Summer»">\n    '
    "«Water.»\n  </Tab>\n</Tabs>\n\n"
    "{/* a note */}\n\nexport const can = {color: 'red'};\n",
    "no module": "«import the file from a disk»\n\n    code\n",
    "YAML": "---\ntitle: «A title» # note\nslug: a title\ndescription: >-\n  «Folded»\n\n  "
    "«text»\nsidebar:\n  label: '«It»''«s»'\n"
    'author: {title: Dr}\nsummary: &a "«Short»"\nlead: true\nfeatures:\n  - details: «Fast»\n---\n',
    "TOML": "+++\ntitle = \"«A title»\" # note\nx = '''\ntitle = \"no\"\n'''\n[params]\nsubtitle = \"«More»\"\n"
    '[author]\ntitle = "Dr"\n+++\n',
}
EXTENSIONS = ["extra", "admonition", "toc", "pymdownx.blocks.admonition"]
EXTENSIONS += [f"pymdownx.{name}" for name in ["details", "tabbed", "superfences", "keys", "mark", "tilde", "caret"]]
AWKWARD = ["{{ a }}", "{% b", "[[c]]", "<b>", "!!! d", ": e", ":f:", "++g++", "==h==", "$i$", "{#j}", "::: k", '"l"']
AWKWARD += ["*m*", "[^a]", "`n`", "# o", "[p](q)", "@r", "]", "import a from 'b'", "\n\n", "1.", "^^s^^", "<", "#"]


def built(text):
    settings = {"pymdownx.tabbed": {"alternate_style": True}}
    return html.fromstring(markdown.markdown(text, extensions=EXTENSIONS, extension_configs=settings))


def skeleton(text):
    return [(element.tag, element.get("class")) for element in built(text).iter()]


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_prose_changes(name, newline):
    text, expected = shouting(PAGES[name].replace("\n", newline))
    assert rewritten(text, "markdown", str.upper) == expected


def test_mkdocs_builds_the_same_page_however_words_move():
    text, _ = shouting(MKDOCS)
    written = through(StandIn(lambda words: [(foreign(w), n) for n, w in enumerate(words)][::-1]), text, "markdown")
    assert sorted(skeleton(written), key=str) == sorted(skeleton(text), key=str)
    assert_reads_back(text, written, "markdown")


@pytest.mark.parametrize("seed", range(8))
def test_what_a_translation_holds_never_becomes_markup(seed):
    (text, _), choose = shouting(MKDOCS), random.Random(seed)

    def awkward(words):
        return f"{words[: -len(words.lstrip())]}{' '.join(choose.sample(AWKWARD, 2))} zz{words[len(words.rstrip()) :]}"

    written = rewritten(text, "markdown", lambda words: awkward(words) if words.strip(". ") else words)
    assert skeleton(written) == skeleton(text), written
    assert all("zz" in segment for segment in shown(written, "markdown")), written
    assert "{{" not in written and "{%" not in written


def test_links_to_translated_headings_stay_alive():
    text = "# Top\n\n[a](#top) [b](#qa-tips) [c](#qa-tips_1) [d](#own)\n\n## Q&A: *tips*\n\nQ&A: tips\n---\n\n"
    text += "## Mine {#own}\n\n## Not linked\n"
    written = rewritten(text, "markdown", lambda words: words.replace("p", "b").replace("n", "m"))
    page = built(written)
    assert {link[1:] for link in page.xpath("//@href")} <= set(page.xpath("//@id"))
    assert written.endswith("## Mime {#own}\n\n## Not limked\n")


@pytest.mark.parametrize(
    ("front", "anchor"), [("", '<a id="set-up"></a>'), ("+++\n+++\n", " {#set-up}"), ("{{< toc >}}\n", " {#set-up}")]
)
def test_other_pages_may_link_to_any_section_of_a_file(front, anchor):
    written = rewritten(front + "# Set\n## Set up\n## API\n", "markdown", lambda s: s.replace("Set", "Go"), "a.md")
    assert written == f"{front}# Go\n## Go up{anchor}\n## API\n"


def test_a_link_by_its_own_text_survives_before_a_footnote():
    assert rewritten("[site][^1]\n\n[site]: /a", "markdown", lambda _: "Ort") == "[Ort][site][^1]\n\n[site]: /a"


def test_a_wiki_link_to_a_heading_is_a_warning():
    written = open_document("[[A]]\n\n[[A#Some words]]", "markdown", "doc", "en", "de").write([])
    assert [(warning.kind, warning.line) for warning in written.warnings] == [("fallback", 3)]


def test_a_persons_own_markup_is_kept():
    assert_reads_back("See [the *guide*](a.md).", "Siehe `x` und [die **Anleitung**](de/a.md).", "markdown")


@pytest.mark.parametrize("value", ["a: b", "a #b", "yes", "- a", "'a' \"b\" \\", "a\n---\nb", "[a]", "a\x85\x7f"])
def test_front_matter_holds_any_translation(value):
    text = "---\ntitle: a\nsummary: 'a'\nseo: {title: a}\n---\n"
    front = yaml.safe_load(rewritten(text, "markdown", lambda _: value)[4:-4])
    assert front == {"title": value, "summary": value, "seo": {"title": value}}
    assert tomllib.loads(rewritten("+++\ntitle = 'a'\n+++\n", "markdown", lambda _: value)[4:-4]) == {"title": value}


@pytest.mark.parametrize("text", ["---\ntitle: a: b\n---\n", "+++\ntitle\n+++\n", "+---+\n| a |\n| b |\n+---+\n"])
def test_what_cannot_be_read_is_kept_with_a_warning(text):
    written = open_document(text, "markdown", "doc", "en", "de").write([])
    assert (written.text, [warning.kind for warning in written.warnings]) == (text, ["untranslated"])
