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

// The second click of a double click may land on the next page, where the same place has another
// pair's answer, or the button that takes this one back.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("form[method=post] button")) event.preventDefault();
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

// One who comes back from sending a form, or from a detour such as choosing a product to join,
// finds the page scrolled and unfolded as it was. Without this script, an anchor comes close.
const here = location.pathname + location.search;
const folds = () => [...document.querySelectorAll("main details:not(.menu)")];
const nameOf = (fold) => fold.closest("[id]")?.id ?? fold.firstElementChild.textContent;
const isDetour = new URLSearchParams(location.search).has("back");

function notePlace() {
  if (isDetour) return;
  const open = folds().filter((each) => each.open).map(nameOf);
  sessionStorage.place = JSON.stringify({ here, top: scrollY, open });
}
addEventListener("submit", ({ target, defaultPrevented }) => {
  if (target.getAttribute("method") === "post" && !defaultPrevented) notePlace();
});
addEventListener("click", ({ target }) => target.closest("[data-detour]") && notePlace());

function returnToPlace() {
  const place = JSON.parse(sessionStorage.place ?? "null");
  if (isDetour || !place) return;
  delete sessionStorage.place;
  // The review has one address for pair after pair, each of which is read from its top.
  if (place.here !== here || document.querySelector(".pair")) return;
  for (const each of folds()) each.open ||= place.open.includes(nameOf(each));
  document.body.classList.toggle("scrolled", place.top > 0);
  const scroll = () => scrollTo(0, place.top);
  scroll();
  // The browser's jump to the anchor, and parts that load later, would move the page again.
  let hasMoved = false;
  for (const kind of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(kind, () => { hasMoved = true; }, { once: true, passive: true });
  }
  const again = () => hasMoved || scroll();
  addEventListener("load", () => { again(); Promise.all(loading).then(again); });
}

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
async function partOf(url, whileWaiting) {
  const answer = await fetch(url);
  const page = await answer.text();
  const part = new DOMParser().parseFromString(page, "text/html").querySelector("[data-part]");
  if (!whileWaiting || answer.status !== 503) return part;
  // An index is being built, so the page says that and is asked for again.
  whileWaiting(part);
  await new Promise((resolve) => setTimeout(resolve, 2000));
  return partOf(url, whileWaiting);
}

const loading = [...document.querySelectorAll("[data-load]")].map((place) =>
  partOf(place.dataset.load, (part) => place.replaceChildren(part))
    .then((part) => place.replaceChildren(part ?? texts.signedOut))
    .catch(() => place.replaceChildren(texts.noAnswer)),
);
returnToPlace();

// When the job that applies the waiting answers has ended, show what came of it.
async function reloadAfter(jobUrl) {
  const job = await fetch(jobUrl).then((answer) => answer.json()).catch(() => null);
  const isTyping = document.activeElement.matches("input, textarea, select");
  if (!job || job.state === "running" || isTyping) return setTimeout(reloadAfter, 700, jobUrl);
  if (job.state !== "done") return location.assign(jobUrl.replace("/api", ""));
  notePlace();
  location.reload();
}
const applying = document.querySelector("[data-reload-after]");
if (applying) reloadAfter(applying.dataset.reloadAfter);

// Poll a running job's page, and show what has changed.
async function follow() {
  const shown = document.querySelector("[data-follow]");
  if (!shown) return;
  const part = await partOf(location.href).catch(() => null);
  if (part && !part.isEqualNode(shown)) shown.replaceWith(part);
  setTimeout(follow, 700);
}
follow();
