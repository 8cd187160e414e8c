"""Which languages a server offers, and models that arrive while it runs."""

import re
from concurrent.futures import ThreadPoolExecutor

from helpers import assert_refused, heedful
from serving import Server

CAT = "O gato preto dorme no sofá da minha avó."


def offered(server):
    return {each["code"]: sorted(each["targets"]) for each in server.get("/languages").json()}


def test_languages_are_fetched_at_the_start_and_served_in_every_direction(real_registry, random_firefox):
    real_registry.add("en", "fi", random_firefox("enfi"))
    with Server("--languages", "pt,de") as server:
        assert "de is served one way only" in server.log
        assert offered(server) == {"en": ["de", "pt"], "pt": ["de", "en"], "de": []}
        reply = server.translate(CAT, source="auto").json()
        assert "Katze" in reply["translatedText"] and reply["detectedLanguage"]["language"] == "pt"
        assert "gato" in server.post("/inspect", data={"q": CAT, "source": "pt", "target": "de"}).text
        assert server.translate("Yes.", target="fi").status_code == 400
    assert not any("en-fi" in path for path in real_registry.requests)
    assert_refused(heedful("serve", "--port", "0", "--languages", "ja"), "ja to en")


def test_a_download_on_demand_holds_up_only_those_who_wait_for_it(real_registry, random_firefox):
    real_registry.faults[real_registry.listing["models"]["en-pt"][0]["files"]["model"]["path"]] = ["held"]
    real_registry.add("en", "fi", random_firefox("enfi"))["files"]["model"]["uncompressedHash"] = "0" * 64
    with Server("--download", "--to", "de") as server, ThreadPoolExecutor(8) as pool:
        waiting = [pool.submit(server.translate, "Good morning.", target="pt") for _ in range(8)]
        assert real_registry.holding.wait(30)
        assert server.translate("Good morning.").json()["translatedText"] == "Guten Morgen."
        assert not any(each.done() for each in waiting)
        real_registry.released.set()
        assert all("Bom dia" in each.result().json()["translatedText"] for each in waiting)
        assert server.translate("Yes.", target="fi").status_code == 503


def test_weblates_placeholders_come_back(keyed):
    texts = ['"[X1X]" was not found.', 'Project "[X9X]" created.', "[X0X]Startup[X10X]"]
    written = keyed.translate(texts, target="pt").json()["translatedText"]
    assert [re.findall(r"\[.*?\]", each) for each in written] == [["[X1X]"], ["[X9X]"], ["[X0X]", "[X10X]"]]


def test_libretranslates_own_codes(keyed):
    assert (
        keyed.translate(CAT, source="pb", target="en").json() == keyed.translate(CAT, source="pt", target="en").json()
    )
    assert "Bom dia" in keyed.translate("Good morning.", target="pb").json()["translatedText"]
    assert keyed.translate("Yes.", target="zt").json()["error"].startswith("en to zh-Hant is not supported")
