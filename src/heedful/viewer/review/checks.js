// Whether a correction still has its tags and placeholders. Each problem is {message, missing}.

const NOT_IN_XML = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const TOKEN_OR_REMAINS = /‹\/?\d+\/?›?|\/?\d+\/?›/g;
const POSITION = /%\d+\$/g;

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const countOf = (text, part) => text.split(part).length - 1;
const isSame = (first, second) => JSON.stringify(first) === JSON.stringify(second);

// The text in pieces, of which each odd one is among `parts`. A placeholder may have a position, as in %2$s.
function cutAt(text, parts) {
  if (!parts.length) return [text];
  const patterns = parts.toSorted((a, b) => b.length - a.length).map((part) => escaped(part).replace(/^%/, () => "%(?:\\d+\\$)?"));
  return text.split(new RegExp(`(${patterns.join("|")})`));
}

const among = (text, parts) => cutAt(text, parts).filter((_, place) => place % 2);

function problemsOf(row, text) {
  if (!text.trim()) return [{ message: "The translation is empty." }];
  if (NOT_IN_XML.test(row.source + text)) return [{ message: "It holds a control character, which a TMX file cannot." }];
  return [...tagProblems(row, text), ...placeholderProblems(row, text)];
}

function countProblems(part, found, wanted) {
  if (found < wanted) return [{ message: `${part} is missing.`, missing: part }];
  return found > wanted ? [{ message: `${part} stands too often.` }] : [];
}

function tagProblems(row, text) {
  const tokens = Object.keys(row.tags);
  if (!tokens.length) return [];
  const problems = tokens.flatMap((token) => countProblems(token, countOf(text, token), 1));
  for (const remains of text.match(TOKEN_OR_REMAINS) ?? []) {
    const isKnown = remains in row.tags || (row.source.match(TOKEN_OR_REMAINS) ?? []).includes(remains);
    if (!isKnown) problems.push({ message: `${remains} is no whole tag of the source.` });
  }
  if (problems.length) return problems;
  const [theirs, ours] = [row.source, text].map((side) => among(side, tokens));
  const misplaced = firstMisplaced(row, ours);
  if (misplaced && !firstMisplaced(row, theirs)) return [{ message: `${misplaced} closes in the wrong place.` }];
  const [wanted, found] = [theirs, ours].map((side) => side.filter((token) => row.tags[token].isFixed));
  return isSame(wanted, found) ? [] : [{ message: `Keep this order: ${wanted.join(" ")}` }];
}

// The half of a pair that ends in another segment may stand anywhere.
function firstMisplaced(row, tokens) {
  const open = [];
  return tokens.find((token) => {
    const { role, number } = row.tags[token];
    if (!(`‹${number}›` in row.tags && `‹/${number}›` in row.tags)) return false;
    if (role === "open") open.push(number);
    return role === "close" && open.pop() !== number;
  });
}

function placeholderProblems(row, text) {
  const unnumbered = text.replace(POSITION, "%");
  const problems = row.placeholders.flatMap((each) => countProblems(each.text, countOf(unnumbered, each.text), each.count));
  const unclosed = (side) => countOf(side, "{") - countOf(side, "}");
  if (problems.length) return problems;
  if (row.placeholders.length && unclosed(text) !== unclosed(row.text)) return [{ message: "Its { and } do not pair up." }];
  const fixed = row.placeholders.filter((each) => each.isFixed).map((each) => each.text);
  const [source, given, found] = [row.source, row.text, text].map((side) => among(side, fixed));
  const numbered = found.filter((each) => each.match(POSITION)).length;
  if (numbered === found.length || isSame(found, source) || isSame(found, given)) return [];
  return [{ message: `A program fills these from left to right. Keep this order: ${source.join(" ")}` }];
}
