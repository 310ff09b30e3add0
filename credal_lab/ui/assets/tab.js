// What the server needs done in the browser's tab. It runs at the end of each run of a page.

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
