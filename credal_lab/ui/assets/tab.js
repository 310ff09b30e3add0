// What the server needs done in the browser's tab. It runs at the end of each run of a page.

const SEEING_MS = 500;
const ACTIONS = "[class*=st-key-action-] button, .credal-action";
const PAUSE_MS = 10_000;
const FOLDS = "summary, [data-testid=stPopoverButton]";
const OPEN_MENU = "[data-testid=stPopoverButton][aria-expanded=true]";
const BUSY = "[data-following], [data-dragging], [data-test-script-state=running]";
const stepOf = (url) => new URL(url, location.href).searchParams.get("step");

// Streamlit adds an entry to the history whenever the address changes. Only a new step deserves one.
function keepOneEntryAStep() {
  const push = history.pushState.bind(history);
  // After Back or Forward, answers to earlier presses still arrive. Until the user acts, none may add an entry.
  let travelling = false;
  addEventListener("popstate", () => { travelling = true; }, true);
  for (const act of ["pointerdown", "click", "input", "change", "drop"]) {
    addEventListener(act, () => { travelling = false; }, true);
  }
  addEventListener("keydown", ({ altKey, metaKey }) => { travelling &&= altKey || metaKey; }, true);
  history.pushState = (state, title, url) => {
    if (travelling) return;
    const here = stepOf(location.href);
    const samePage = new URL(url, location.href).pathname === location.pathname;
    const sameStep = samePage && (!here || !stepOf(url) || here === stepOf(url));
    if (sameStep) history.replaceState(state, title, stepOf(url) || !here ? url : location.href);
    else push(state, title, url);
  };
}

// After any press, an action (see widgets.py) may slide under the finger. It is inert until it can have been seen.
function stopDoubleTaps() {
  const { dataset } = document.body;
  let timer, label;
  const releaseWhenDrawn = (state) => {
    clearTimeout(timer);
    if (state === "notRunning" && "pressed" in dataset) timer = setTimeout(release, SEEING_MS);
  };
  const release = () => {
    delete dataset.pressed;
    // The keyboard goes on from the button's successor.
    if (document.activeElement !== document.body) return;
    [...document.querySelectorAll(ACTIONS)].find((each) => each.textContent === label)?.focus();
  };
  addEventListener("click", (event) => {
    const button = event.target.closest?.("[data-testid=stMain] button");
    if (!button) return;
    if ("pressed" in dataset && button.matches(ACTIONS)) return event.stopPropagation();
    dataset.pressed = "";
    label = event.detail ? null : button.textContent;
    releaseWhenDrawn("notRunning"); // Unless the press starts a run.
  }, true);
  watch("data-test-script-state", releaseWhenDrawn);
}

function watch(attribute, react) {
  const app = document.querySelector("[data-testid=stApp]");
  new MutationObserver(() => react(app.getAttribute(attribute))).observe(app, { attributeFilter: [attribute] });
}

function saveReadyFile(id, attempts = 100) {
  const button = document.querySelector(`.st-key-${id} button`);
  if (button) button.click();
  else if (attempts) setTimeout(() => saveReadyFile(id, attempts - 1), 50);
}

// Streamlit runs nothing on a new connection. Until it does, a server that has forgotten this tab drops each
// click. A run also shows what other tabs have done, for when the user comes back to this one.
function refreshWhenStale(tab) {
  const refresh = () => { tab.isStale = false; tab.trigger("refresh", Date.now()); };
  watch("data-test-connection-state", (state) => state === "CONNECTED" && refresh());
  for (const [target, type] of [[window, "focus"], [document.documentElement, "pointerenter"]]) {
    target.addEventListener(type, () => tab.isStale && refresh());
  }
}

// A busy server leaves a page's folds empty and its map coarse. The rest comes when a fold opens, or after a pause.
function completeWhenWanted(tab) {
  const complete = (event) => tab.isHurried && tab.trigger(event, Date.now());
  addEventListener("click", ({ target }) => target.closest?.(FOLDS) && complete("refresh"), true);
  let timer;
  addEventListener("credal-run", () => {
    if (document.querySelector("details[open]")) complete("unfolded");
    else if (document.querySelector(OPEN_MENU)) complete("refresh");
    clearInterval(timer);
    timer = setInterval(() => document.querySelector(BUSY) || complete("refresh"), PAUSE_MS);
  });
}

// The Export menu offers the main chart's own downloads.
function saveFigure({ target }) {
  const format = target.dataset?.figure;
  if (format) document.querySelector(`.credal-chart [data-format=${format}]`)?.click();
}

function markStates() {
  const mark = (name, selector) => document.body.toggleAttribute(name, Boolean(document.querySelector(selector)));
  addEventListener("credal-run", () => mark("data-export-menu", "[class*=st-key-exporting]"));
  addEventListener("click", () => mark("data-charts", ".credal-chart"), true);
  watch("data-test-connection-state", (state) => document.body.toggleAttribute("data-offline", state !== "CONNECTED"));
}

function start(scene) {
  const tab = { scene, backup: new Backup(), typing: new Typing(), others: new BroadcastChannel("credal-tabs") };
  tab.others.onmessage = ({ data: news }) => {
    tab.isStale = true;
    if (news !== "forgotten") return tab.backup.renew();
    tab.backup.clear();
    tab.typing.clear();
    location.replace(`${location.pathname}?forgotten=1`);
  };
  addEventListener("beforeunload", (event) => (tab.backup.isUnsaved || tab.typing.isUnsent) && event.preventDefault());
  addEventListener("click", saveFigure);
  keepOneEntryAStep();
  stopDoubleTaps();
  explainOutages();
  markStates();
  refreshWhenStale(tab);
  completeWhenWanted(tab);
  return tab;
}

export default function ({ data, setTriggerValue }) {
  const tab = (window.credalTab ??= start(data.scene));
  tab.trigger = setTriggerValue;
  if (JSON.stringify(data) === tab.handled) return;
  tab.handled = JSON.stringify(data);
  const isStillHere = stepOf(location.href) === data.enteredAt && location.pathname.endsWith(`/${data.path}`);
  if (data.entering && isStillHere) history.replaceState(history.state, "", `?${data.query}`);
  if (data.scene !== tab.scene) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
  tab.scene = data.scene;
  tab.isHurried = data.hurried;
  if (data.ready) saveReadyFile(data.ready);
  if (data.forgotten) tab.backup.clear();
  tab.typing.afterRun(data.secret !== tab.backup.secret);
  Object.assign(tab.backup, { path: data.backup, secret: data.secret }).renew();
  tab.others.postMessage(data.forgotten ? "forgotten" : "changed");
  dispatchEvent(new Event("credal-run"));
  document.body.dataset.runs = Number(document.body.dataset.runs ?? 0) + 1;
}
