// Search the intents, or name a new one.

import { element, find, quoted } from "./parts.js";

const MOST_SHOWN = 200;
const dialog = find("#picker");
const input = dialog.querySelector("input");
const list = find("#matches");
const plain = (name) => name.toLowerCase().replace(/[\s_./-]+/g, " ").trim();

let intents = [];
let naming = false;
let choices = [];
let selected = 0;
let settle = () => {};

/** The chosen name, or null. When `isNew`, what is typed comes before the intents that it is part of. */
export function pickIntent(known, subject, isNew) {
  [intents, naming, input.value] = [known, isNew, ""];
  input.placeholder = isNew ? "Name a new intent, or an old one" : "Search the intents";
  dialog.querySelector(".subject").textContent = subject;
  search();
  dialog.showModal();
  return new Promise((resolve) => (settle = resolve));
}

function search() {
  const typed = input.value.trim();
  const wanted = plain(typed);
  const rank = (name) => (plain(name) === wanted ? 0 : plain(name).startsWith(wanted) ? 1 : 2);
  choices = intents
    .filter((name) => wanted.split(" ").every((word) => plain(name).includes(word)))
    .sort((one, other) => rank(one) - rank(other))
    .slice(0, MOST_SHOWN);
  if (typed && !intents.includes(typed)) {
    // Another spelling of an old name is more likely that intent than a new one.
    const first = naming && !choices.some((name) => rank(name) === 0);
    choices.splice(first ? 0 : choices.length, 0, typed);
  }
  list.replaceChildren(
    ...choices.map((name, place) => {
      const properties = { id: `match-${place}`, role: "option", onclick: () => close(name) };
      return element("li", properties, intents.includes(name) ? "" : "New intent: ", quoted(name));
    }),
  );
  select(typed || !naming ? 0 : -1);
}

function select(place) {
  selected = place;
  [...list.children].forEach((option, at) => (option.ariaSelected = at === place));
  input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
  list.children[place]?.scrollIntoView({ block: "nearest" });
}

function close(name) {
  settle(name);
  dialog.close();
}

input.addEventListener("input", search);
input.addEventListener("keydown", (event) => {
  if (event.isComposing || !["ArrowDown", "ArrowUp", "Enter"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "ArrowDown") select(Math.min(selected + 1, choices.length - 1));
  else if (event.key === "ArrowUp") select(Math.max(selected - 1, 0));
  else if (selected in choices && !event.repeat) close(choices[selected]);
});
dialog.addEventListener("close", () => dialog.open || settle(null));
