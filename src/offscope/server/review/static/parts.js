// Users' text reaches the page only as text nodes, never as markup.

export const find = (selector) => document.querySelector(selector);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const quoted = (text) => element("bdi", {}, text);
/** An intent's name, which may wrap after an underscore. */
export const named = (name) => element("bdi", {}, ...name.split(/(?<=_)/).flatMap((part) => [part, element("wbr")]));
export const item = (text) => element("li", { dir: "auto", title: text }, text);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export async function request(path, step) {
  let reply;
  try {
    reply = await fetch(path, step && { method: "POST", body: JSON.stringify(step) });
  } catch {
    throw new Error(
      "offscope review does not answer. Your earlier answers are kept: run the same command to go on.",
    );
  }
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.detail);
  return body;
}

export function showProblem(text = "") {
  for (const place of document.querySelectorAll(".problem")) place.textContent = text;
}
