// Asks the server to run a fragment again, once the user has paused.

export default function ({ data, setTriggerValue }) {
  clearTimeout(window.credalNudge);
  window.credalNudge = setTimeout(() => setTriggerValue("due", data), 1500);
  return () => clearTimeout(window.credalNudge);
}
