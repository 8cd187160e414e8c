"""What each catalogue's real consumer makes of a file: its strings by key."""

import json
import plistlib
import re
import subprocess
import zipfile
from pathlib import Path
from shutil import which
from tempfile import TemporaryDirectory

import yaml
from fluent.runtime import FluentBundle, FluentResource
from lxml import etree

QT_TOOLS = "/usr/lib/qt6/bin"
AAPT2, JAVA = which("aapt2"), which("java")
LRELEASE, LCONVERT = (which(name, path=QT_TOOLS) or which(name) for name in ("lrelease", "lconvert"))
LOAD_PROPERTIES = """
import java.util.*;
class Load {
  public static void main(String[] names) throws Exception {
    var properties = new Properties();
    properties.load(new java.io.FileReader(names[0], java.nio.charset.StandardCharsets.UTF_8));
    for (String key : properties.stringPropertyNames()) {
      String value = properties.getProperty(key);
      if (value.contains("{0")) value = java.text.MessageFormat.format(value, 5, "Ann");
      System.out.println(HexFormat.of().formatHex((key + "\\0" + value).getBytes("UTF-8")));
    }
  }
}
"""


def run(*command, files, read=None):
    """It may not even warn."""
    with TemporaryDirectory() as folder:
        for name, text in files.items():
            (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        for each in command:
            done = subprocess.run(each, cwd=folder, capture_output=True, text=True, check=False)
            assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return read(Path(folder)) if read else done.stdout


def flat(value, path=()):
    if not isinstance(value, dict | list):
        return {".".join(path): value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, each in items for key, leaf in flat(each, (*path, str(name))).items()}


def by_json(text):
    return flat(json.loads(text))


def by_yaml(text):
    return flat(yaml.safe_load(text))


def by_plistlib(text):
    return flat(plistlib.loads(text.encode(), fmt=plistlib.FMT_XML))


def by_lxml(text):
    return {each.get("name"): each.findtext("value") for each in etree.fromstring(text.encode()).findall("data")}


def by_java(text):
    lines = run(
        [JAVA, "-XX:TieredStopAtLevel=1", "Load.java", "a"], files={"Load.java": LOAD_PROPERTIES, "a": text}
    ).split()
    return dict(bytes.fromhex(line).decode().split("\0") for line in lines)


def by_fluent(text, language="en", **arguments):
    bundle, resource, found = FluentBundle([language], use_isolating=False), FluentResource(text), {}
    bundle.add_resource(resource)
    assert not [entry.content for entry in resource.body if type(entry).__name__ == "Junk"]
    for name in [entry.id.name for entry in resource.body if type(entry).__name__ == "Message"]:
        message = bundle.get_message(name)
        for key, pattern in [(name, message.value), *((f"{name}.{a}", p) for a, p in message.attributes.items())]:
            if pattern:
                found[key], errors = bundle.format_pattern(pattern, arguments)
                assert not errors
    return found


def by_aapt2(text):
    """The compiled table, in which each string stands as plain UTF-8."""

    def table(folder):
        with zipfile.ZipFile(folder / "a.apk") as archive:
            return archive.read("resources.pb")

    files = {"values/strings.xml": text, "manifest.xml": '<manifest package="a.b"/>'}
    link = [AAPT2, "link", "--proto-format", "--manifest", "manifest.xml", "-o", "a.apk", "values_strings.arsc.flat"]
    return run([AAPT2, "compile", "values/strings.xml", "-o", "."], link, files=files, read=table)


def by_lrelease(text):
    """Each source's forms, as they come back out of the compiled file."""
    compiled = run([LRELEASE, "-silent", "a.ts", "-qm", "a.qm"], [LCONVERT, "a.qm"], files={"a.ts": text})
    messages = etree.fromstring(re.sub("<byte[^>]*>", "", compiled).encode()).iter("message")
    return {
        each.findtext("source"): [form.text for form in each.iter("numerusform")] or each.findtext("translation")
        for each in messages
    }
