// What the server needs done in the browser's tab. It runs at the end of each run of a page.

const SEEING_MS = 500;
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

// After an action (see widgets.py), another button may slide under the finger. None takes a press until it can
// have been seen; style.css does that for the pointer.
function stopDoubleTaps() {
  let timer, label;
  addEventListener("click", (event) => {
    const button = event.target.closest?.("[class*=st-key-action-] button");
    if (!button) return;
    if ("acting" in document.body.dataset) return event.stopPropagation();
    document.body.dataset.acting = "";
    label = event.detail ? null : button.textContent;
  }, true);
  watch("data-test-script-state", (state) => {
    clearTimeout(timer);
    if (state === "notRunning" && "acting" in document.body.dataset) timer = setTimeout(() => {
      delete document.body.dataset.acting;
      // The keyboard goes on from the button's successor.
      if (document.activeElement !== document.body) return;
      const actions = [...document.querySelectorAll("[class*=st-key-action-] button")];
      actions.find((each) => each.textContent === label)?.focus();
    }, SEEING_MS);
  });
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

export default function ({ data }) {
  if (!window.credalTab) {
    window.credalTab = { scene: data.scene, otherTabs: new BroadcastChannel("credal-forget") };
    credalTab.otherTabs.onmessage = () => location.replace(`${location.pathname}?forgotten=1`);
    keepOneEntryAStep();
    stopDoubleTaps();
  }
  if (JSON.stringify(data) === credalTab.handled) return;
  credalTab.handled = JSON.stringify(data);
  const isStillHere = stepOf(location.href) === data.enteredAt && location.pathname.endsWith(`/${data.path}`);
  if (data.entering && isStillHere) history.replaceState(history.state, "", `?${data.query}`);
  if (data.scene !== credalTab.scene) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
  credalTab.scene = data.scene;
  if (data.ready) saveReadyFile(data.ready);
  if (data.forgotten) credalTab.otherTabs.postMessage("reload");
  dispatchEvent(new Event("credal-run"));
  document.body.dataset.runs = Number(document.body.dataset.runs ?? 0) + 1;
}
