// Text that the server may not have yet: it gets a field's only when the user leaves it.

const FIELDS = "textarea, input[type=text]:not([role=combobox])";

class Typing {
  unsent = new Map();

  constructor() {
    // Otherwise a browser writes a field's text to disk, to suggest it or to restore the tab.
    const keepOffDisk = () => {
      for (const field of document.querySelectorAll(":is(input, textarea):not([autocomplete=off])")) field.autocomplete = "off";
    };
    const addsAnElement = ({ addedNodes }) => [...addedNodes].some((node) => node instanceof Element);
    new MutationObserver((changes) => changes.some(addsAnElement) && keepOffDisk()).observe(document.body, { childList: true, subtree: true });
    keepOffDisk();
    addEventListener("input", ({ target }) => target.matches(FIELDS) && this.unsent.set(target, target.value), true);
    // An English browser would drop a decimal comma from a setting's box, and read 0,5 as 5.
    addEventListener("beforeinput", (event) => {
      if (event.target.type !== "number" || !event.data?.includes(",")) return;
      event.preventDefault();
      document.execCommand("insertText", false, event.data.replace(",", "."));
    }, true);
    addEventListener("popstate", () => document.activeElement.matches(FIELDS) && document.activeElement.blur(), true);
  }

  get isUnsent() {
    return [...this.unsent.keys()].some((field) => field.isConnected);
  }

  clear() {
    this.unsent.clear();
  }

  // A new session fills each field from the workspace, so what never reached that is typed in again.
  afterRun(isNewSession) {
    for (const [field, text] of this.unsent) {
      if (isNewSession) setTimeout(() => this.retype(field, text), 100);
      else if (field !== document.activeElement) this.unsent.delete(field);
    }
  }

  retype(field, text) {
    if (!field.isConnected || field.value === text) return;
    field.focus();
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, text);
    field.dispatchEvent(new Event("input", { bubbles: true }));
    setTimeout(() => field.blur());
  }
}
