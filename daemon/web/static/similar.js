// A word's neighbours, which say what it means faster than its sentences do.

import { call, wordPath } from "./api.js";
import { button, crawled, element, muted } from "./dom.js";
import { load, unload } from "./state.js";
import { explain, t } from "./text.js";

const FEW_USES = 10;
const ABSENT = {
  no_vectors: "No similar words yet: `michigo retrain` finds them.",
  unknown_word: "No similar words: it was too rare at the last retraining.",
};

export function loadSimilar(lemma) {
  unload("similar");
  return load("similar", async () => ({ similar: await call(wordPath(lemma, "similar")) }));
}

export function neighbours([found, fault], open) {
  if (fault) return muted(Object.hasOwn(ABSENT, fault.code) ? t(ABSENT[fault.code]) : explain(fault));
  if (!found?.similar.length) return null;
  const item = ({ word, similarity, learned }) =>
    element(
      "li",
      { className: learned ? "learned" : "" },
      button(crawled(word), () => open(word), { className: "word", name: word }),
      element("small", {}, similarity.toFixed(2)),
    );
  const title = found.uses < FEW_USES ? t("Similar words, from only {0} uses", found.uses) : t("Similar words");
  return [element("h4", {}, title), element("ol", { className: "tokens", ariaLabel: title }, ...found.similar.map(item))];
}
