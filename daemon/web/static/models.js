// The models in use and the latest trainings.

import { call } from "./api.js";
import { byId, draw, element } from "./dom.js";
import { load, state, view } from "./state.js";
import { moment, t } from "./text.js";

const SHOWN_RUNS = 6;
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];
const REFUSALS = {
  no_better: "no better than the model then in use",
  never_split: "no better than never splitting",
  split_everywhere: "worse than splitting everywhere",
  split_at_script: "worse than splitting at each change of script",
};

function age(time) {
  const seconds = Math.max(0, (Date.now() - new Date(time)) / 1000);
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? UNITS.at(-1);
  return new Intl.RelativeTimeFormat(state.locale).format(-Math.floor(seconds / size), unit);
}

function row({ version, kind, status, time, score, rival_score, stream_bytes, labels, refusal }) {
  const title = t("{0}, after {1} MB, on {2} labels", moment(time), Math.round(stream_bytes / 1e6), labels);
  const rival = rival_score !== null && element("small", {}, ` ${t("against {0}", rival_score.toFixed(3))}`);
  return element(
    "tr",
    { title },
    element("td", {}, `${kind} ${version}`),
    element("td", {}, t(status), refusal !== null && element("small", {}, ` ${t(REFUSALS[refusal])}`)),
    element("td", {}, age(time)),
    element("td", { className: "number" }, score.toFixed(3), rival),
  );
}

export const refreshModels = () => load("models", async () => ({ models: await call(`models?limit=${SHOWN_RUNS}`) }));

view(() => {
  if (!state.models) return;
  const { current, runs } = state.models;
  const shown = [...current, ...runs.filter(({ status }) => status !== "current")];
  draw(byId("models"), shown.map((model) => [model, age(model.time)]), () => shown.map(row));
  byId("models").closest("table").hidden = !runs.length;
  byId("models-none").hidden = Boolean(runs.length);
});
