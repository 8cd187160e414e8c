// Calls the server. Whatever goes wrong becomes an error that can be shown as it is.
import { $, megabytes } from "./dom.js";

export const settings = {}; // the server's, once they have come

export const key = () => $("key").value.trim();

export function checkSize(bytes, limit, what) {
  const SPARE = 2000; // for the rest of the request
  if (bytes + SPARE > limit) {
    throw new Error(`${what} has ${megabytes(bytes)}, and this server takes less than ${megabytes(limit)}. Split it.`);
  }
}

// A browser says only that a request failed, and says so too of a reply that was cut off.
async function silence() {
  const isThere = await fetch("health", { signal: AbortSignal.timeout(3000) }).then(() => true, () => false);
  return new Error(isThere ? "The connection broke before the whole answer had come." : "The server cannot be reached.");
}

async function refusal(reply) {
  const content = await reply.json().catch(() => null);
  const message = content?.error ?? content?.message ?? `The server answered with an error (${reply.status})`;
  return Object.assign(new Error(sentence(message)), { status: reply.status });
}

export const sentence = (message) => String(message).replace(/(?<![.!?])$/, ".");

const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

export async function call(path, { method, json, form, signal, isFile } = {}) {
  if (/[^!-~]/.test(key())) throw new Error("An API key has only ASCII characters, and no spaces. Check it.");
  const headers = key() ? { Authorization: `Bearer ${key()}` } : {};
  const body = json ? new Blob([JSON.stringify(json, wellFormed)], { type: "application/json" }) : form;
  if (json) checkSize(body.size, settings.largestBody, "The text");
  let reply, content;
  try {
    reply = await fetch(path, { method: method ?? (body ? "POST" : "GET"), headers, body, signal });
    content = reply.ok && (await reply.blob());
  } catch {
    signal?.throwIfAborted();
    throw await silence();
  }
  if (!reply.ok) throw await refusal(reply);
  const text = isFile ? "" : await content.text();
  signal?.throwIfAborted();
  try {
    return text ? JSON.parse(text) : content;
  } catch {
    throw new Error("The answer is not Heedful’s. A proxy or a sign-in page may be in the way.");
  }
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
