// Corrections as TMX 1.4.

const asXml = (text) => text.replace(/[&<>"\r]/g, (character) => `&#${character.charCodeAt(0)};`);

// The half of a pair is still a bpt or an ept, so that a memory knows which half it is.
function asCode({ role, number }) {
  if (role === "open") return `<bpt i="${number}" x="${number}"/>`;
  if (role === "close") return `<ept i="${number}"/>`;
  return role === "aside" ? `<it pos="begin" x="${number}"/>` : `<ph x="${number}"/>`;
}

function asVariant(row, language, text) {
  const pieces = cutAt(text, Object.keys(row.tags)).map((piece, place) => (place % 2 ? asCode(row.tags[piece]) : asXml(piece)));
  return `    <tuv xml:lang="${asXml(language)}"><seg>${pieces.join("")}</seg></tuv>\n`;
}

// The editor shows neither the white space around a translation nor carriage returns.
function withSpacing(row, text) {
  const before = row.text.slice(0, row.text.length - row.text.trimStart().length);
  const inside = row.source.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
  return before + inside.trim() + row.text.slice(row.text.trimEnd().length);
}

function asUnit(row, text) {
  const [from, to] = [row.from || "source", row.to || "target"].map((code) => code.replaceAll("_", "-"));
  const context = row.key && !NOT_IN_XML.test(row.key) ? `    <prop type="x-context">${asXml(row.key)}</prop>\n` : "";
  return `  <tu srclang="${asXml(from)}">\n${context}${asVariant(row, from, row.source)}${asVariant(row, to, withSpacing(row, text))}  </tu>\n`;
}

function asTmx(corrections, version) {
  const tool = `creationtool="Heedful" creationtoolversion="${version}" o-tmf="Heedful"`;
  const header = `<header ${tool} segtype="paragraph" adminlang="en" srclang="*all*" datatype="plaintext"/>`;
  const units = corrections.map(([row, text]) => asUnit(row, text)).join("");
  return `<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n${header}\n<body>\n${units}</body>\n</tmx>\n`;
}
