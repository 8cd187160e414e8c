"""MDX and Quarto. The MDX compiler itself judges real pages in benchmarks/pages.py."""

import pytest
from pages import rewritten, shouting, shown

MDX = """---
title: «Prices»
---
import Tabs, {
  Tab
} from '@theme/Tabs'

export function Box({children}) {
  const text = "a }";

  return <p>Don't translate</p>;
}

# «Plans» {/* #plans */}

<Tabs values={[{label: 'a > b', value: 1}]}
      onChange={() => go("}")}>
    <Tab value="small" label="«The small one»" {...rest}>
        «It is free for» {user.name}«, and» <Mark color={{a: 1}} title="«Tip»">«green»</Mark>.
    </Tab>
    <Tab value="large">«Large»</Tab>
    <Tab value="huge">«Huge»</Tab>

        ```js
        some code
        ```
</Tabs>

<CodeBlock title="a file">

some code

</CodeBlock>

{items.map((item) => (

  <li>An item</li>
))}

<details>
  <summary>«Open it»</summary>

  - «An item» {/* a note */}
</details>
"""
QUARTO = """---
title: "«A report»"
format:
  html:
    code-fold: true
---

## «Results» {#sec-results}

```{r cars, echo=FALSE}
#| fig-cap: "A plot"
summary(cars)  # a comment
```

«There are» `r nrow(cars)` «cars, see» @fig-cars «and» \\@ref(tab:a) [see @knuth84, p. 3].^[«A note.»]

::: {.callout-note title="«Mind»"}
[«Small»]{.smallcaps} «text with» {{< var a.b >}} «and» \\textbf{a}.
:::

![«A plot»](a.png){#fig-cars width=50%}

| «Name» |
|---|
| «Red» |

: «A caption» {#tbl-a}

a. «First»
b. «Second»

$$
a b
$$ {#eq-a}

\\newpage

Left   Right
----   -----
one    two
"""


@pytest.mark.parametrize(("kind", "page"), [("mdx", MDX), ("quarto", QUARTO)], ids=["mdx", "quarto"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_prose_changes(kind, page, newline):
    text, expected = shouting(page.replace("\n", newline))
    assert rewritten(text, kind, str.upper) == expected


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("a {b} <5 <c>", "a &#123;b} &#60;5 &#60;c>"),
        ("export it", "&#32;export it"),
        ("a { b < c", "a &#123; b < c"),
    ],
)
def test_a_translation_never_becomes_javascript(translation, expected):
    assert rewritten("Text\n", "mdx", lambda _: translation) == expected + "\n"


def test_a_label_keeps_its_quotes():
    written = rewritten('<Tab label="a" />\n', "mdx", lambda _: 'a "b" & {c}')
    assert (written, shown(written, "mdx")) == ('<Tab label="a &quot;b&quot; &amp; {c}" />\n', ['a "b" & {c}'])


@pytest.mark.parametrize(("kind", "anchor"), [("mdx", '<a id="1-set-up"></a>'), ("quarto", " {#set-up}")])
def test_a_heading_keeps_the_anchor_that_its_generator_made(kind, anchor):
    assert rewritten("## 1. Set up\n", kind, lambda _: "Los", "a.page") == f"## Los{anchor}\n"
