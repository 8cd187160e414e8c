"""Which parts of a directive are prose. One that is not named here is kept whole."""

import re


def _names(names: str) -> set[str]:
    return set(names.split())


# What follows the name is the start of the body.
ALL_PROSE = _names("note tip hint important warning caution danger error attention seealso todo epigraph highlights")
ALL_PROSE |= _names("pull-quote compound")
VERSIONED = _names("versionadded versionchanged versionremoved deprecated version-added version-changed")
TITLED = _names("admonition topic sidebar rubric centered contents table list-table csv-table tab group-tab tab-item")
TITLED |= _names("dropdown card grid-item-card collapse")
WITH_PROSE_BODY = (ALL_PROSE | VERSIONED | TITLED) - {"csv-table"}
WITH_PROSE_BODY |= _names("figure container only ifconfig class rst-class hlist glossary tabs tab-set grid grid-item")
WITH_PROSE_BODY |= _names("function method attribute data exception property decorator classmethod staticmethod module")
WITH_PROSE_BODY |= _names("option cmdoption envvar confval describe object")
WITH_CODE = _names("code code-block sourcecode code-tab math raw parsed-literal literalinclude include highlight image")
WITH_CODE |= _names("doctest testcode testoutput testsetup testcleanup graphviz digraph graph mermaid uml plot index")
WITH_CODE |= _names("autosummary productionlist ipython jupyter-execute prompt toctree meta role")
PROSE_OPTIONS = {"alt", "caption", "subtitle", "synopsis", "description", "keywords"}

# Fields that hold a type or a setting.
KEPT_FIELD = re.compile(r":(?:r?type|vartype|meta|tocdepth|orphan|no-?search|nocomments|authors?|version|date)\b", re.I)


def has_prose_body(name: str) -> bool:
    is_of_a_domain = name.partition(":")[0] in ("py", "c", "cpp", "js", "rst", "http", "std")
    return name in WITH_PROSE_BODY or is_of_a_domain or (name.startswith("auto") and name not in WITH_CODE)
