// What both views need. Text enters the page only as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function showError(message) {
  byId("error").textContent = message;
  byId("error").hidden = !message;
}

// The token follows the # of the address, so it survives a reload and is in no request's URL.
export async function call(path, body = {}) {
  const headers = { "Content-Type": "application/json", "X-Token": location.hash.slice(1) };
  const response = await fetch(`api/${path}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error("samefirm review has stopped, so that was not saved. Earlier answers are. Start it again to go on.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}
