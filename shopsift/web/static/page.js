// This script only adds conveniences: every page works without it.
"use strict";

// The page brings this script's texts, in its language.
const texts = document.body.dataset;

// A key presses the control whose `aria-keyshortcuts` names it. Keys are then ignored until the
// next page comes, or a second press would answer a pair that the user has not seen.
let isLeaving = false;
addEventListener("pageshow", () => { isLeaving = false; });
addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, select");
  if (isTyping || isLeaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // On a Russian layout, a key counts as the Latin letter in the same place.
  const key = /^[а-яё]$/i.test(event.key) ? event.code.replace("Key", "") : event.key;
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) return control.select();
  isLeaving = true;
  control.click();
});

addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
  if (target.matches("[data-max-bytes]")) {
    const size = [...target.files].reduce((sum, file) => sum + file.size, 0);
    target.setCustomValidity(size > Number(target.dataset.maxBytes) ? texts.tooLarge : "");
  }
});

// A form that changes something is sent once, however often its button is pressed.
const sent = new Set();
addEventListener("pageshow", () => sent.clear());
addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post" || event.defaultPrevented) return;
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (sent.has(form) || (question && !confirm(question))) return event.preventDefault();
  sent.add(form);
  // The user may stop the page from loading, and then needs the form again.
  setTimeout(() => sent.delete(form), 3000);
});

function noteClick({ target, button }) {
  const link = target.closest("[data-click]");
  const q = new URLSearchParams(location.search).get("q");
  if (!link || !q || button > 1) return;
  const { kind } = link.closest("[data-kind]").dataset;
  navigator.sendBeacon("/clicks", new URLSearchParams({ kind, q, target: link.dataset.click }));
}
addEventListener("click", noteClick);
addEventListener("auxclick", noteClick);

addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (event.target.closest("summary")?.parentNode !== menu) menu.open = false;
  }
  if (event.target.matches("[data-back]") && history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

// A picture that fails to load is removed, which leaves its placeholder.
for (const image of document.querySelectorAll(".picture img")) {
  image.addEventListener("error", () => image.remove());
  if (image.complete && !image.naturalWidth) image.remove();
}

// Fetch a page, and return its element that is marked `data-part`.
async function partOf(url) {
  const page = await (await fetch(url)).text();
  return new DOMParser().parseFromString(page, "text/html").querySelector("[data-part]");
}

for (const place of document.querySelectorAll("[data-load]")) {
  partOf(place.dataset.load)
    .then((part) => place.replaceChildren(part ?? texts.signedOut))
    .catch(() => place.replaceChildren(texts.noAnswer));
}

// Poll a running job's page, and show what has changed.
async function follow() {
  const shown = document.querySelector("[data-follow]");
  if (!shown) return;
  const part = await partOf(location.href).catch(() => null);
  if (part && !part.isEqualNode(shown)) shown.replaceWith(part);
  setTimeout(follow, 700);
}
follow();
