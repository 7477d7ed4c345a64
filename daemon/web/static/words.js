// The searchable, paged list of entries.

import { call } from "./api.js";
import { button, byId, crawled, draw, element, write } from "./dom.js";
import { openEntry } from "./entry.js";
import { className } from "./evidence.js";
import { load, state, view } from "./state.js";
import { count, day, explain, t } from "./text.js";

const PAGE_WORDS = 10;
const form = byId("search");

// A page is part of its answer, so a turn that fails leaves the place as it was.
function turnTo(offset) {
  const { search, since, until, ...rest } = Object.fromEntries(new FormData(form));
  const query = {
    ...rest,
    search: search.trim(),
    since: since && new Date(`${since}T00:00:00`).toISOString(), // days are the reviewer's own
    until: until && new Date(`${until}T23:59:59.999`).toISOString(),
  };
  const filter = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  if (filter !== state.list?.filter) offset = 0;
  return load("list", async () => {
    const fetchPage = () => call(`words?limit=${PAGE_WORDS}&offset=${offset}&${filter}`);
    let page = await fetchPage();
    if (offset && !page.words.length) {
      offset = Math.max(0, Math.ceil(page.total / PAGE_WORDS) - 1) * PAGE_WORDS; // the list has shrunk
      page = await fetchPage();
    }
    return { list: { ...page, offset, filter } };
  });
}

export const refreshWords = () => turnTo(state.list?.offset ?? 0);

form.oninput = refreshWords;
form.onsubmit = (event) => {
  event.preventDefault();
  const word = form.elements.search.value.trim();
  return word ? openEntry(word) : form.elements.search.focus();
};
for (const [id, step] of [["words-previous", -PAGE_WORDS], ["words-next", PAGE_WORDS]]) {
  byId(id).onclick = () => byId(id).ariaDisabled === "true" || turnTo(state.list.offset + step);
}

function row({ lemma, word_class, confidence, uses, trend, promoted, reviewed }) {
  const open = button(crawled(lemma), () => openEntry(lemma), { className: "word", name: lemma });
  const number = (text) => element("td", { className: "number" }, text);
  return element(
    "tr",
    {},
    element("td", {}, open, reviewed && element("small", {}, ` ${t("reviewed")}`)),
    element("td", {}, className(word_class)),
    element("td", {}, day(promoted)),
    number(confidence.toFixed(2)),
    number(count(uses)),
    number(`×${trend.toFixed(1)}`),
  );
}

view(() => {
  const { words = [], offset = 0, total = 0 } = state.list ?? {};
  const end = offset + words.length;
  draw(byId("words"), words, () => words.map(row));
  write("words-count", state.list && (words.length ? t("{0}–{1} of {2}", offset + 1, end, total) : t("No words.")));
  write("words-error", explain(state.faults.list));
  byId("words-previous").ariaDisabled = offset === 0;
  byId("words-next").ariaDisabled = end >= total;
});
