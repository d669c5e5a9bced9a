// The saved model: its errors, and what it changes. It trails the answers by a moment.

import { counted, find, item, request, showProblem } from "./parts.js";

const POLL_MS = 500;
const percent = (share) => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
let poll;

for (const error of document.querySelectorAll(".error")) {
  error.append(find("#figures").content.cloneNode(true));
}

export function showModel({ folder, table, behind, problem, saved }) {
  clearTimeout(poll);
  if (behind) poll = setTimeout(() => request("model").then(showModel, () => {}), POLL_MS);
  else if (problem) showProblem(`The model was not saved. ${problem}`);
  const held = saved ? `The model in ${folder} has learned the traffic and ${counted(saved.answers, "answer")}.` : "";
  find("#saved").textContent = `${held} ${behind ? "Learning…" : ""}`;
  find("#table").textContent = `Each answer goes to ${table} at once.`;
  if (!saved) return;

  find("#too-few").hidden = Boolean(saved.now);
  find("#errors").hidden = !saved.now;
  find("#caveat").textContent =
    `Estimated from your answers; the threshold aims to reject ${+(100 * saved.rate).toFixed(2)}%. ` +
    "The ranges are rough, and a subject that no question has met can hide.";
  for (const error of saved.now ? document.querySelectorAll(".error") : []) {
    const { value, low, high } = saved.now[error.dataset.kind];
    const before = saved.before[error.dataset.kind].value;
    error.querySelector("strong").textContent = percent(value);
    error.querySelector("span").textContent =
      `(${percent(low)} to ${percent(high)}), ${percent(before)} before`;
    const width = Math.min(1, Math.ceil(4.2 * Math.max(high, before, 0.01)) / 4);
    for (const [name, share] of Object.entries({ value, low, high, before })) {
      error.style.setProperty(`--${name}`, `${(100 * share) / width}%`);
    }
  }
  for (const change of document.querySelectorAll("details")) {
    const { lines, messages } = saved.changes[change.dataset.kind];
    change.querySelector("b").textContent = counted(lines, "line");
    change.querySelector("ul").replaceChildren(...messages.map(item));
  }
}
