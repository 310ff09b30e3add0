// What the server needs done in the browser's tab. It runs at the end of each run of a page.

const stepOf = (url) => new URL(url, location.href).searchParams.get("step");

// Streamlit adds an entry to the history whenever the address changes. Only a new step deserves one.
function keepOneEntryAStep() {
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) => {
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
    credalTab.otherTabs.onmessage = () => location.replace(location.pathname);
    keepOneEntryAStep();
  }
  if (JSON.stringify(data) === credalTab.handled) return;
  credalTab.handled = JSON.stringify(data);
  if (data.entering) history.replaceState(history.state, "", `?${data.query}`);
  if (data.scene !== credalTab.scene) document.querySelector("[data-testid=stMain]").scrollTo(0, 0);
  credalTab.scene = data.scene;
  if (data.ready) saveReadyFile(data.ready);
  if (data.forgotten) credalTab.otherTabs.postMessage("reload");
  document.body.dataset.runs = Number(document.body.dataset.runs ?? 0) + 1;
}
