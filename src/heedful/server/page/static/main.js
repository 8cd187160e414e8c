// Starts the page, and joins its parts.
import { call, settings } from "./api.js";
import { $, keep, recall, stepped } from "./dom.js";
import { addFiles, describeFormats } from "./files.js";
import { glossaries } from "./glossaries.js";
import { languages } from "./languages.js";
import { notify, reportError } from "./notices.js";
import "./picker.js";
import { suspend, swap, translate } from "./text.js";

const tabs = [$("text-tab"), $("files-tab")];

function showView(chosen) {
  if (chosen.ariaSelected === "true") return;
  for (const tab of tabs) {
    [tab.ariaSelected, tab.tabIndex] = tab === chosen ? ["true", 0] : ["false", -1];
    $(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
  }
  history.replaceState(null, "", chosen === $("files-tab") ? "#files" : location.pathname);
  if (chosen === $("files-tab")) suspend();
  else translate();
}

for (const tab of tabs) {
  tab.addEventListener("click", () => showView(tab));
  tab.addEventListener("keydown", ({ key }) => {
    const next = stepped(tabs, tab, key);
    next?.focus();
    next?.click();
  });
}
$("swap").addEventListener("click", swap);

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

document.addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  showView($("files-tab"));
  addFiles([...event.dataTransfer.files]);
});

let typing;
$("key").value = recall("key", "sessionStorage") ?? "";
$("key-form").addEventListener("submit", (event) => event.preventDefault());
$("key").addEventListener("input", () => {
  keep("key", $("key").value, "sessionStorage");
  glossaries.forget();
  clearTimeout(typing);
  typing = setTimeout(translate, settings.frontendTimeout);
});

async function start() {
  try {
    Object.assign(settings, ...(await Promise.all([call("frontend/settings"), call("page/settings")])));
    $("key-form").hidden = !settings.keyRequired;
    describeFormats();
    languages.offer(settings.languages);
  } catch (error) {
    $("key-form").hidden = !$("key").value; // a mistyped one stops every call
    return reportError(error, start);
  }
  if (!languages.target) return notify("The model does not name its languages. Start the server with --from and --to.", {}, true);
  notify();
  glossaries.load().catch(() => {}); // a translation reports it, such as for want of a key
  translate();
}

if (location.hash === "#files") showView($("files-tab"));
start();
