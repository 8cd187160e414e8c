// One file's way through the server's document routes.
import { call, checkSize, pause, sentence, settings } from "./api.js";
import { glossaries } from "./glossaries.js";
import { languages } from "./languages.js";
import { MOST_WARNINGS, showingDownloads } from "./notices.js";

const ASK_EVERY = 400; // milliseconds
const SAMPLE = 4000; // bytes

async function readable(file) {
  checkSize(file.size, settings.fileSizeLimit, "The file");
  try {
    return new Blob([await file.arrayBuffer()]);
  } catch {
    throw new Error("It cannot be read. It may be a folder, or have changed since it was chosen. Choose it again.");
  }
}

// By its extension alone, a text file would be translated line by line.
async function isWrapped(file, content, signal) {
  if (!/\.txt$/i.test(file.name)) return false;
  const { paragraphs } = await call("page/survey", { json: { q: await content.slice(0, SAMPLE).text() }, signal });
  return paragraphs.some(({ source }) => source.includes("\n"));
}

async function withPlaces(warnings, filename, signal) {
  const lines = warnings.slice(0, MOST_WARNINGS).map(({ line }) => line).join();
  const places = lines ? await call("page/places", { json: { filename, lines }, signal }) : [];
  return warnings.map((warning, n) => ({ ...warning, place: places[n] }));
}

async function send(form, report, signal) {
  report({ status: "sending" });
  const { document_id, document_key } = await call("v2/document", { form }); // not cancelled, or its handle would be lost
  const [path, json] = [`v2/document/${document_id}`, { document_key }];
  try {
    for (; ; await pause(ASK_EVERY)) {
      const state = await call(path, { json, signal });
      if (state.status === "error") throw new Error(sentence(state.error_message));
      if (state.status === "done") return { ...state, content: await call(`${path}/result`, { json, signal, isFile: true }) };
      report(state);
    }
  } finally {
    call(path, { method: "DELETE", json }).catch(() => {}); // it expires in any case
  }
}

// Gives the last status, with the translation as `content`. The server then no longer has the file.
export async function translateFile(file, { source, target, format }, report, signal) {
  const [form, content] = [new FormData(), await readable(file)];
  form.set("file", content, "upload");
  const fields = { filename: file.name, target_lang: target, output_format: format, format: (await isWrapped(file, content, signal)) ? "text" : "" };
  Object.entries(fields).forEach(([name, value]) => form.set(name, value));

  async function from(source) {
    form.set("source_lang", source);
    form.set("glossary_id", source === "auto" ? "" : await glossaries.idFor({ source, target }));
    signal.throwIfAborted();
    return showingDownloads({ source, target }, send(form, report, signal));
  }

  let result = await from(source);
  // A stored glossary needs the language, which is known only now.
  const found = source === "auto" && languages.nearest(result.detected_source_language.toLowerCase())?.code;
  if (found && (await glossaries.idFor({ source: found, target }))) result = await from(found);
  return { ...result, warnings: await withPlaces(result.warnings, file.name, signal) };
}
